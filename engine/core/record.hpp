// Bytes seen as records of named fields.
#pragma once

#include <bufscope/type.hpp>

#include <vector>

namespace bufscope {

/// "f32x3 position; u32 id". Fields are separated by semicolons or line ends, and lie as a C compiler puts them: each
/// at a multiple of its lane's size, with the whole rounded up to the largest. `packed` as the first word turns that
/// off, `pad N` skips N bytes, and `u8 name[12]` is an array. A name with other characters than a buffer's is quoted.
struct Record {
    static constexpr std::size_t max_fields = 4096;
    static constexpr std::uint64_t max_bytes = 1 << 20;

    struct Field {
        std::string name;
        Type type;
        std::uint64_t count = 1; ///< Of an array.
        std::uint64_t offset_bytes = 0;

        friend bool operator==(const Field&, const Field&) = default;
    };

    std::vector<Field> fields; ///< By offset. The bytes between and after them are padding.
    std::uint64_t bytes = 0;

    /// Throws `syntax`, `bad-value` or `too-large`.
    static Record parse(std::string_view text);
    /// What `parse` reads back as the same record.
    std::string text() const;

    friend bool operator==(const Record&, const Record&) = default;
};

} // namespace bufscope
