// What memory held at any moment of a capture with contents. It reads only the blobs that make up that one memory, so
// unlike a replay it needs no pass over the run, and it works on a file that is still growing.
#pragma once

#include "profile/profile.hpp"

#include <bufscope/type.hpp>

#include <filesystem>
#include <stop_token>

namespace bufscope::profile {

/// How to put some bytes together. It does not refer to the profile, so another thread can follow it.
struct StoredBytes {
    std::size_t process = 0;
    std::uint64_t offset_bytes = 0, bytes = 0; ///< In the root, as the patches are.
    std::vector<Patch> patches = {};           ///< The first has all the bytes, and each lies over the earlier ones.
    std::string problem = {};                  ///< If the capture does not tell, why not.
};

/// Just after a command, or just before it. Command 0 is the process's start.
StoredBytes find_bytes(const Profile& profile, std::size_t process, Id memory, Id command, bool after);
/// Whether the command may have written any of the memory's bytes.
bool may_write(const Process& process, Id command, Id memory);
/// Writes them as a raw file. Throws `bad-file` or `cancelled`.
void write_bytes(const std::filesystem::path& capture, const StoredBytes& stored, const std::filesystem::path& target,
                 const std::stop_token& stop = {});

struct StoredLayout {
    Type type = {};
    std::vector<std::uint64_t> shape = {}; ///< It may leave out some bytes at the end.
};

/// From its tensor, its image format, or the signature of the kernel nearest to the command that takes it; never from
/// how its bytes look. Plain bytes if none of those tells.
StoredLayout layout_of(const Process& process, Id memory, Id command);

} // namespace bufscope::profile
