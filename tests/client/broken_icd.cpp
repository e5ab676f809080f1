// An OpenCL driver that prints, then crashes or hangs, as soon as it is loaded.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

[[gnu::constructor]] static void misbehave() {
    std::puts("noise on \x1b[1mstandard output");
    if (std::getenv("BROKEN_ICD_HANGS") != nullptr) {
        pause();
    }
    std::raise(SIGKILL);
}
