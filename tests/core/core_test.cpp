#include "core/amount.hpp"
#include "core/catalog.hpp"
#include "core/layout.hpp"
#include "core/text.hpp"
#include "core/values.hpp"
#include "support/support.hpp"

#include <rapidcheck.h>

#include <cstring>
#include <set>

namespace bufscope::test {
namespace {

std::string reread(const char* type, const std::string& word) {
    std::string text;
    const std::string code = code_of(
        [&] { text = format_lane(Type::parse(type).scalar, parse_values(Type::parse(type), {&word, 1}).data()); });
    return code == "none" ? text : code;
}

TEST(Values, AreReadExactlyOrRefused) {
    const std::vector<std::array<const char*, 3>> cases{{"u64", "18446744073709551615", "18446744073709551615"},
                                                        {"u64", "18446744073709551616", "bad-value"},
                                                        {"i64", "-9223372036854775808", "-9223372036854775808"},
                                                        {"i64", "9007199254740993.0", "9007199254740993"},
                                                        {"i32", "1e3", "1000"},
                                                        {"i32", "1500e-2", "15"},
                                                        {"i32", "1.5", "bad-value"},
                                                        {"i32", "1e-400", "bad-value"},
                                                        {"i32", "nan", "bad-value"},
                                                        {"i8", "128", "bad-value"},
                                                        {"i8", "-0x80", "-128"},
                                                        {"u8", "-1", "bad-value"},
                                                        {"u8", "--1", "bad-value"},
                                                        {"u8", "+7", "7"},
                                                        {"u8", "0XFF", "255"},
                                                        {"bool", "TRUE", "true"},
                                                        {"bool", "2", "bad-value"},
                                                        {"f32", "0.1", "0.1"},
                                                        {"f32", "1e39", "bad-value"},
                                                        {"f32", "-Inf", "-inf"},
                                                        {"f32", "NaN", "nan"},
                                                        {"f32", "1.0000000596046448", "1.0000001"},
                                                        {"f32", "1e-45", "1e-45"},
                                                        {"f32", "abc", "bad-value"},
                                                        {"f64", "1e400", "bad-value"},
                                                        {"f16", "65504", "65504"},
                                                        {"f16", "65520", "bad-value"},
                                                        {"f16", "0.1", "0.099975586"},
                                                        {"f8e5m2", "1.25", "1.25"},
                                                        {"f16", "1.00048828125", "1"},
                                                        {"f16", "1.00048828125000000001", "1.0009766"},
                                                        {"f8e5m2", "1.37499999999999999999", "1.25"},
                                                        {"bf16", "257", "256"},
                                                        {"f8e4m3", "448", "448"},
                                                        {"f8e4m3", "inf", "bad-value"},
                                                        {"f8e5m2", "57344", "57344"}};
    for (const auto& [type, word, wanted] : cases) {
        EXPECT_EQ(reread(type, word), wanted) << type << " " << word;
    }
}

TEST(Values, EverySmallFloatSurvivesItsText) {
    for (const Scalar scalar : {Scalar::f16, Scalar::bf16, Scalar::f8e4m3, Scalar::f8e5m2}) {
        for (std::uint32_t bits = 0; bits < 1U << (8 * Type{scalar}.bytes()); ++bits) {
            const auto* lane = reinterpret_cast<const std::byte*>(&bits);
            const std::string text = format_lane(scalar, lane);
            ASSERT_TRUE(text == "nan" ||
                        std::memcmp(parse_values({scalar}, {&text, 1}).data(), lane, Type{scalar}.bytes()) == 0)
                << text;
        }
    }
}

TEST(Types, HaveTheirSpellings) {
    EXPECT_EQ(Type::parse("Float32").name(), "f32");
    EXPECT_EQ(Type::parse("f32x3").bytes(), 12);
    EXPECT_EQ(Type::parse("complex128"), type_of<std::complex<double>>);
    EXPECT_EQ(type_of<std::int16_t>.name(), "i16");
    EXPECT_EQ(code_of([] { Type::parse("f32x17"); }), "bad-value");
}

TEST(Ranges, ResolveWithoutClamping) {
    const auto resolve = [](const char* text) {
        std::string found;
        const std::string code = code_of([&] {
            const auto [first, count] = Range::parse(text).resolve({Scalar::f32}, std::vector<std::uint64_t>{32, 64});
            found = std::to_string(first) + "+" + std::to_string(count);
        });
        return code == "none" ? found : code;
    };
    const std::vector<std::array<const char*, 2>> cases{{"a", "0+2048"},
                                                        {"a[2:4]", "2+2"},
                                                        {"a[:4KiB]", "0+1024"},
                                                        {"a[1.5kib:+0x10]", "384+16"},
                                                        {"a[4kB:]", "1000+1048"},
                                                        {"a[3, 5]", "197+1"},
                                                        {"a[7]", "7+1"},
                                                        {"a[:2049]", "out-of-range"},
                                                        {"a[4:2]", "out-of-range"},
                                                        {"a[32,0]", "out-of-range"},
                                                        {"a[0xffffffffffffffff:+2]", "out-of-range"},
                                                        {"a[99999999999999999999:]", "out-of-range"},
                                                        {"a[2B:]", "misaligned"},
                                                        {"a[-1:]", "syntax"},
                                                        {"a[1:2:3]", "syntax"},
                                                        {"a[1", "syntax"},
                                                        {"a[]", "syntax"},
                                                        {"a[0.3B:]", "bad-value"}};
    for (const auto& [text, wanted] : cases) {
        EXPECT_EQ(resolve(text), wanted) << text;
    }
}

std::vector<std::uint64_t> listed_bytes(const std::vector<Strip>& strips) {
    std::vector<std::uint64_t> bytes;
    for (const Strip& strip : strips) {
        for (std::uint64_t i = 0; i < strip.rows * strip.bytes; ++i) {
            bytes.push_back(strip.offset_bytes + i / strip.bytes * strip.pitch_bytes + i % strip.bytes);
        }
    }
    return bytes;
}

TEST(Layouts, StripsAndOverlapAgreeWithCountingBytes) {
    EXPECT_TRUE(rc::check([] {
        const auto below = [](std::uint64_t limit) {
            return *rc::gen::resize(100, rc::gen::inRange<std::uint64_t>(0, limit));
        };
        std::array<std::vector<Strip>, 2> strips;
        for (std::vector<Strip>& list : strips) {
            Layout layout{below(30), 1, {1 + below(3), 1 + below(4), 1 + below(4)}};
            const std::uint64_t step = 1 + below(2), row = layout.shape[2] * step + below(5);
            layout.stride_bytes = {row * layout.shape[1] + below(2) * 7, row, step};
            const std::uint64_t first = below(layout.count()), count = 1 + below(layout.count() - first);
            layout.for_each_strip(first, count, [&](const Strip& strip) { list.push_back(strip); });
            std::vector<std::uint64_t> wanted(count);
            for (std::uint64_t i = 0; i < count; ++i) {
                wanted[i] = layout.root_offset(first + i);
            }
            RC_ASSERT(listed_bytes(list) == wanted);
        }
        const std::vector<std::uint64_t> a = listed_bytes(strips[0]), b = listed_bytes(strips[1]);
        RC_ASSERT(strips_overlap(strips[0], strips[1]) == (std::ranges::find_first_of(a, b) != a.end()));
    }));
}

TEST(Catalogs, NumberPlatformsWhateverTheLoadersOrder) {
    const DeviceInfo host{.id = "host", .backend = "host"}, mesa{.backend = "opencl", .platform = "Clover"},
        pocl{.backend = "opencl", .platform = "Portable Computing Language"},
        card{.backend = "opencl", .platform = "Vendor", .gpu = true};
    for (Catalog catalog : {Catalog{{host, mesa, pocl, card}}, Catalog{{card, pocl, host, mesa}}}) {
        assign_ids(catalog);
        EXPECT_EQ(find_device(catalog, "gpu").id, "opencl:0.0");
        EXPECT_EQ(find_device(catalog, "OpenCL:PoCL").id, "opencl:1.0");
        EXPECT_EQ(find_device(catalog, "opencl:2.0").platform, "Clover");
        EXPECT_EQ(code_of([&] { find_device(catalog, "cuda"); }), "no-such-device");
    }
}

TEST(Messages, QuoteLittleAndSuggestTheNearest) {
    EXPECT_LT(quote(std::string(5000, 'x')).size(), 210);
    EXPECT_EQ(quote("a\x1b"), "'a\\x1b'");
    EXPECT_EQ(suggestion("wieghts", std::vector<std::string>{"bias", "weights"}), "; did you mean 'weights'?");
    EXPECT_EQ(format_bytes(1023 << 10), "0.999 MiB");
}

} // namespace
} // namespace bufscope::test
