#pragma once

#include "core/record.hpp"
#include "files/literal.hpp"

#include <cstddef>
#include <span>

namespace bufscope::files {

/// One item of a stored array: an element, or several for a record, a string or a void type.
struct Dtype {
    struct Swap {
        std::uint64_t offset_bytes, bytes, lane_bytes;
    };

    static Dtype of(Type type, bool big_endian = false);
    /// From the 'descr' of a .npy header. Throws `bad-file` or `too-large`.
    static Dtype parse(Literal descr);

    /// Puts whole items into the host's byte order.
    void to_host_order(std::span<std::byte> items) const;

    Type type;
    std::uint64_t bytes = 0;
    bool opaque = false;     ///< Only bytes, which `type=` may name.
    std::vector<Swap> swaps; ///< The big-endian parts.
    std::vector<Record::Field> fields;
    std::string python; ///< The 'descr' in the host's byte order, where `type` does not say it all.
    std::string note;
};

/// Such as '<f4', for one lane or one complex number.
std::string numpy_descr(Type type, bool big_endian);

/// A tuple of counts.
std::vector<std::uint64_t> literal_shape(const Literal& tuple);

} // namespace bufscope::files
