#pragma once

#include "core/errors.hpp"

#include <bufscope/facts.hpp>

#include <chrono>
#include <thread>

namespace bufscope::backend {

/// Gives what `create_context` does. A card in exclusive mode gets three seconds to become free, since a worker that
/// has just been killed holds it until the driver has cleaned up. A process waits only once, however often it tries.
template <class Create>
auto open_when_free(const DeviceInfo& info, const Create& create_context) {
    for (;;) {
        try {
            return create_context();
        } catch (const Error& error) {
            if (!info.exclusive || error.code() != ErrorCode::driver) {
                throw;
            }
            static const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
            if (std::chrono::steady_clock::now() > deadline) {
                throw Error(error.code(),
                            fmt::format("{} is in exclusive mode, and another process or driver may be using it: {}",
                                        info.id, error.what()),
                            error.native());
            }
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(250));
    }
}

} // namespace bufscope::backend
