#pragma once

#include "core/errors.hpp"

#include <bufscope/facts.hpp>

#include <chrono>
#include <thread>

namespace bufscope::backend {

/// Gives what `create_context` does. A card in exclusive mode gets three seconds to become free, since a worker that
/// has just been killed holds it until the driver has cleaned up.
template <class Create>
auto open_when_free(const DeviceInfo& info, const Create& create_context) {
    for (int retries = 12;; --retries) {
        try {
            return create_context();
        } catch (const Error& error) {
            if (!info.exclusive || error.code() != ErrorCode::driver) {
                throw;
            }
            if (retries == 0) {
                throw Error(error.code(),
                            fmt::format("{} is in exclusive mode, and another process may be using it: {}", info.id,
                                        error.what()),
                            error.native());
            }
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(250));
    }
}

} // namespace bufscope::backend
