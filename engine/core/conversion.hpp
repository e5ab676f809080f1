#pragma once

#include "core/errors.hpp"

#include <bufscope/type.hpp>

namespace bufscope {

/// A value is a lane, or a whole complex number.
constexpr std::uint64_t value_bytes(Type type) {
    return type.complex ? type.bytes() : type.lane_bytes();
}

/// What `bytes` of one type take when `copy` converts them to another. Refuses to drop imaginary parts.
inline std::uint64_t converted_bytes(Type from, std::uint64_t bytes, Type to) {
    if (from.complex && !to.complex) {
        refuse(ErrorCode::bad_value,
               "{} to {} would drop the imaginary parts. To copy both parts, view the source as {} first", from.name(),
               to.name(), Type{from.scalar}.name());
    }
    return (from.complex == to.complex ? bytes / from.lane_bytes() * to.lane_bytes()
                                       : bytes / from.lane_bytes() * to.bytes());
}

} // namespace bufscope
