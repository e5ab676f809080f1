#pragma once

#include "capture/live.hpp"
#include "client/client.hpp"

namespace bufscope::live {

/// A worker inside a stopped process, whose answers are waited for.
class StoppedProgram {
public:
    /// `inside` is from `LiveProgram::inside`. Throws if no worker can be had there.
    explicit StoppedProgram(const WorkerSettings& inside);

    /// Its problems are the arrays that cannot be shown.
    const Catalog& catalog() const { return discovery_.catalog; }
    Result run(const Command& command);
    Inventory inventory();
    /// Saves the launch as a script with its inputs, in a folder on this machine, and gives the script's path. Throws.
    std::filesystem::path save_launch(const capture::Stop& stop, const std::string& program,
                                      const std::filesystem::path& folder);

private:
    Discovery discovery_;
    Client client_;
};

/// "before launch 3, kernel relax, at solver.c:12"
std::string where_text(const capture::Stop& stop);
/// What a running program is heading for, such as "kernel relax" or "the next NaN".
std::string goal_text(const capture::Order& order);
/// Bytes of an unknown type may be floats, so they must not be said to have no NaN.
bool has_type(const capture::Array& array, const BufferInfo& buffer);
/// "f32 (64, 64)", or "unknown".
std::string type_text(const capture::Array& array, const BufferInfo& buffer);
/// Such as "input" or "output, mapped". It may be empty.
std::string role_text(const capture::Array& array);

} // namespace bufscope::live
