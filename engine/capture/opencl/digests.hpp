// The hashes of a launch's outputs. New memory holds anything, so the layer follows which bytes nothing has written: a
// kernel counts as having written the values that it changed.
#pragma once

#include "capture/opencl/layer.hpp"

namespace bufscope::capture::opencl {

// All of these take the lock themselves.
bool has_unwritten(KnownMemory& memory);
void mark_written(KnownMemory& memory, const Footprint& bytes);
void mark_copied(KnownMemory& source, const Footprint& from, KnownMemory& target, const Footprint& to);

/// What a launch found and left in some memory from `offset_bytes` on.
struct Output {
    KnownMemory& memory;
    std::uint64_t offset_bytes = 0;
    std::string_view before, after; ///< `before` is empty if all had been written.
    std::string_view type_name;     ///< Of the parameter.
    RealBits bits = unknown_type;
};

/// All but its work and its argument.
Digest digest_of(const Output& output, bool keeps_contents);

} // namespace bufscope::capture::opencl
