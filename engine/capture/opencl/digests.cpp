#include "capture/opencl/digests.hpp"

#include "capture/opencl/command.hpp"

#include <cstring>

namespace bufscope::capture::opencl {
namespace {

/// With the lock: its part of its root's mask, which has 1 for each byte that is unwritten. Empty if none is.
std::span<char> mask_of(KnownMemory& memory) {
    KnownMemory& root = memory.root();
    if (memory.image && memory.parent) { // Its rows may have padding there.
        root.is_new = false;
        root.unwritten = std::string();
    } else if (std::exchange(root.is_new, false)) {
        root.unwritten.assign(root.bytes, 1);
    }
    return memory.offset_bytes + memory.bytes <= root.unwritten.size()
               ? std::span(root.unwritten).subspan(memory.offset_bytes, memory.bytes)
               : std::span<char>();
}

void drop_empty_mask(KnownMemory& root) {
    if (root.unwritten.find('\1') == std::string::npos) {
        std::string().swap(root.unwritten);
    }
}

/// A kernel writes values whole. Of a struct it may write any byte alone.
std::size_t value_bytes(const Output& output) {
    if (output.memory.image) {
        return output.memory.image->pixel_bytes;
    }
    std::string_view name = output.type_name.substr(output.type_name.starts_with('u') ? 1 : 0);
    name = name.substr(0, name.find_last_not_of("0123456789*") + 1);
    return output.bits > 0                      ? static_cast<std::size_t>(output.bits) / 8
           : name == "long" || name == "double" ? 8
           : name == "int" || name == "float"   ? 4
           : name == "short" || name == "half"  ? 2
                                                : 1;
}

} // namespace

bool has_unwritten(KnownMemory& memory) {
    const auto lock = lock_state();
    return memory.root().is_new || !memory.root().unwritten.empty();
}

void mark_written(KnownMemory& memory, const Footprint& bytes) {
    const auto lock = lock_state();
    KnownMemory& root = memory.root();
    if (bytes.bytes == root.bytes) {
        root.is_new = false;
        std::string().swap(root.unwritten);
    }
    const std::span<char> mask = mask_of(memory);
    for_each_run(mask.empty() ? Footprint{} : bytes, [&](std::uint64_t offset) {
        if (bytes.bytes != 0 && offset <= mask.size() && bytes.bytes <= mask.size() - offset) {
            std::memset(&mask[offset], 0, bytes.bytes);
        }
    });
}

void mark_copied(KnownMemory& source, const Footprint& from, KnownMemory& target, const Footprint& to) {
    std::string moved;
    if (const auto lock = lock_state(); !mask_of(source).empty()) {
        const std::string_view mask(mask_of(source).data(), source.bytes);
        for_each_run(from,
                     [&](std::uint64_t offset) { moved += mask.substr(std::min(offset, mask.size()), from.bytes); });
    }
    if (moved.find('\1') == std::string::npos) {
        mark_written(target, to);
        return;
    }
    const auto lock = lock_state();
    if (mask_of(target).empty()) {
        target.root().unwritten.assign(target.root().bytes, 0);
    }
    const std::span<char> mask = mask_of(target);
    std::size_t done = 0;
    for_each_run(to, [&](std::uint64_t offset) {
        if (offset < mask.size()) {
            done += moved.copy(&mask[offset], std::min(to.bytes, mask.size() - offset), done);
        }
    });
}

Digest digest_of(const Output& output, bool keeps_contents) {
    Digest digest{.hash = guest::hash_of(output.after)};
    const std::size_t step = std::max<std::size_t>(value_bytes(output), 1), size = output.after.size();
    const auto lock = lock_state();
    guest::Recorder& recorder = state().recorder;
    digest.type = output.bits > 0 ? recorder.name(output.bits == 16 ? "f16" : output.bits == 32 ? "f32" : "f64") : 0;
    const std::span<char> whole = mask_of(output.memory);
    if (output.before.size() != size || whole.size() != output.offset_bytes + size) {
        return digest;
    }
    const std::string_view mask(whole.data() + output.offset_bytes, size);
    std::string rest(output.after);
    for (std::size_t at = mask.find('\1'); at < size; at = mask.find('\1', at)) {
        const std::size_t start = at - at % step, end = std::min(start + step, size);
        const bool changed = std::memcmp(&output.before[start], &output.after[start], end - start) != 0;
        for (; at < end; ++at) {
            rest[at] = mask[at] != 0 && !changed ? '\0' : rest[at];
            whole[output.offset_bytes + at] = changed ? '\0' : mask[at];
        }
    }
    if (mask.find('\1') != std::string_view::npos) {
        digest.unwritten = {guest::hash_of(rest), guest::hash_of(mask),
                            recorder.store(keeps_contents ? mask : "").value_or(std::vector<Id>{})};
    }
    drop_empty_mask(output.memory.root());
    return digest;
}

} // namespace bufscope::capture::opencl
