#include "worker/lifetime.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>
#include <vector>

namespace bufscope {
namespace {

/// The vendors folder, after its files. They are listed early, since a hung driver may hold the allocator's lock.
std::vector<std::string> leftovers;

} // namespace

void end_with_client(int socket) {
    if (const char* folder = std::getenv("OCL_ICD_VENDORS")) {
        const std::filesystem::path vendors = std::filesystem::path(folder).parent_path();
        // A script that starts the worker may have put a folder of its own in place of the client's.
        if (std::error_code ignored; vendors.filename().string().starts_with("bufscope-")) {
            for (const auto& entry : std::filesystem::directory_iterator(vendors, ignored)) {
                if (entry.path().extension() == ".icd") {
                    leftovers.push_back(entry.path());
                }
            }
            leftovers.push_back(vendors);
        }
    }
    // A stopped process would never see the socket close. This signal also comes when merely the thread that started
    // the worker ends, so it has to be a harmless one.
    prctl(PR_SET_PDEATHSIG, SIGCONT);
    std::thread([socket] {
        for (pollfd watched{socket, POLLRDHUP, 0}; poll(&watched, 1, -1) <= 0;) {
        }
        end_worker(0);
    }).detach();
}

void end_worker(int status) {
    for (const std::string& path : leftovers) {
        std::remove(path.c_str());
    }
    if (status == 0 && !leftovers.empty()) {
        kill(-getpid(), SIGKILL); // With its group, if it leads one, go the compilers that a driver has started.
    }
    _exit(status);
}

} // namespace bufscope
