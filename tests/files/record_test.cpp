#include "core/record.hpp"
#include "support/support.hpp"

namespace bufscope::test {
namespace {

std::vector<std::uint64_t> field_offsets_and_size(std::string_view text) {
    const Record record = Record::parse(text);
    EXPECT_EQ(Record::parse(record.text()), record) << record.text();
    std::vector<std::uint64_t> numbers;
    numbers.reserve(record.fields.size() + 1);
    for (const Record::Field& field : record.fields) {
        numbers.push_back(field.offset_bytes);
    }
    numbers.push_back(record.bytes);
    return numbers;
}

TEST(Record, LaysFieldsOutAsCDoes) {
    using Numbers = std::vector<std::uint64_t>;
    EXPECT_EQ(field_offsets_and_size("f32x3 position; u32 id"), (Numbers{0, 12, 16}));
    EXPECT_EQ(field_offsets_and_size("u8 a\r\n f64 b;\n\nu16 c;"), (Numbers{0, 8, 16, 24}));
    EXPECT_EQ(field_offsets_and_size("packed u8 a; f64 b; u16 c"), (Numbers{0, 1, 9, 11}));
    EXPECT_EQ(field_offsets_and_size("PACKED; f32 a; u8 b"), (Numbers{0, 4, 5}));
    EXPECT_EQ(field_offsets_and_size("pad 4; u8 name[3]; pad 2; u32 id; pad 5"), (Numbers{4, 12, 24}));
    EXPECT_EQ(field_offsets_and_size("f32 x, y, m[2][3]; c128 z"), (Numbers{0, 4, 8, 32, 48}));
    EXPECT_EQ(field_offsets_and_size(R"(u8 "a; \"b\"\n\\"; u8 pad)"), (Numbers{0, 1, 2}));
    EXPECT_EQ(Record::parse(R"(u8 "a; \"b\"")").fields[0].name, "a; \"b\"");
    EXPECT_EQ(Record::parse("Float32x3  position\nu32 id[1]").text(), "f32x3 position; u32 id");
}

TEST(Record, RefusesWhatItCannotLayOut) {
    const auto code = [](std::string_view text) -> std::string_view {
        try {
            Record::parse(text);
        } catch (const Error& error) {
            return to_string(error.code());
        }
        return "accepted";
    };
    for (const char* text : {"", "pad 4", "f32", "f32 a b", "f32 a[0]", "f32 a[2", "f32 \"a", "f32 a-b", "f32 a,"}) {
        EXPECT_EQ(code(text), "syntax") << text;
    }
    EXPECT_EQ(code("f33 a"), "bad-value");
    EXPECT_EQ(code("f32 a; u8 a"), "bad-value");
    EXPECT_EQ(code("u8 a[1048576]"), "accepted");
    EXPECT_EQ(code("u8 a[1048576]; u8 b"), "too-large");
    EXPECT_EQ(code("u64 a[4294967296][4294967296]"), "too-large");
}

} // namespace
} // namespace bufscope::test
