#pragma once

#include "inspector/buffer/model/addressing.hpp"

namespace bufscope::ui {

/// A buffer's bytes as rows of elements of any type.
struct Frame {
    Type type;
    std::uint64_t count = 0;          ///< The whole elements in the buffer.
    std::vector<std::uint64_t> shape; ///< Never empty. The buffer may end before the first extent's last step does.
    std::uint64_t pitch = 1;          ///< In elements, from one row to the next.
    bool custom = false;              ///< The user gave the shape or the pitch.

    /// Empty texts keep the buffer's own shape, if its elements have that size. A shape with fewer elements than the
    /// buffer is repeated, so one number is a row's width. Throws as amounts do.
    static Frame make(const BufferInfo& buffer, Type type, std::string_view shape, std::string_view pitch);

    bool has_rows() const { return shape.size() > 1; }
    std::uint64_t width() const { return shape.back(); }
    /// Of all of it, or of the elements that `span` meets.
    Stretch stretch(const std::string& name, ByteSpan span = {}) const;
    ByteSpan element(std::uint64_t index) const { return {index * type.bytes(), (index + 1) * type.bytes()}; }
    /// "3,17,5"
    std::string coordinates(std::uint64_t offset_bytes) const;
    /// The bytes of "17", "3,17,5", "4KiB" or "2:4". After the buffer's name, as in "a[17]", the place is in its own
    /// type and shape, as in a command. Throws as ranges do.
    ByteSpan resolve(const BufferInfo& buffer, const std::string& text) const;
};

} // namespace bufscope::ui
