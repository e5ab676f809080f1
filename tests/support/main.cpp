#include "support/support.hpp"

#include <iostream>

int main(int argc, char** argv) {
    constexpr int skipped = 77;
    setenv("RC_PARAMS", "seed=20240229 max_success=100", 0);
    for (const std::string& id : bufscope::test::device_ids()) {
        if (bufscope::test::code_of([&] { bufscope::Device::find(id); }) == "no-such-device") {
            std::cout << "Skipped: this machine has no device " << id << '\n';
            return skipped;
        }
    }
    testing::InitGoogleTest(&argc, argv);
    return RUN_ALL_TESTS();
}
