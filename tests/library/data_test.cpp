// The library's analysis and files, where the manual's examples do not reach.
#include "files/fixtures.hpp"
#include "support/support.hpp"

#include <bufscope/bufscope.hpp>

#include <cmath>

namespace bufscope::test {
namespace {

ON_EVERY_DEVICE(LibraryData);

TEST_P(LibraryData, SixtyFourBitIntegersStayExact) {
    constexpr std::uint64_t top = ~std::uint64_t{0};
    const Buffer<std::uint64_t> values = Buffer<std::uint64_t>{top - 1, 0, top}.to(device);
    const Statistics found = bufscope::stats(values);
    EXPECT_EQ(std::tie(found.count, found.zeros), std::tuple(3, 1));
    EXPECT_EQ(found.max, static_cast<long double>(top));
    EXPECT_EQ(bufscope::stats(values.slice(0, 2)).sum, static_cast<long double>(top - 1));
    EXPECT_EQ(bufscope::find(values, top - 1).first, std::vector<std::uint64_t>{0});
    EXPECT_EQ(bufscope::find(values, {.min = top}).first, std::vector<std::uint64_t>{2});
}

TEST_P(LibraryData, ASearchRoundsItsNumbersToTheType) {
    const Buffer<float> values = Buffer<float>{0.1F, -0.0F, INFINITY, 0.1F, NAN}.to(device);
    EXPECT_EQ(bufscope::find(values, 0.1).count, 2U);
    EXPECT_EQ(bufscope::find(values, {.max = 0.1}).count, 3U);
    EXPECT_EQ(bufscope::find(values, {.values = {0.1, 0}}).first, std::vector<std::uint64_t>{0});
    EXPECT_EQ(bufscope::find(values, {.values = {NAN, INFINITY}, .any = true}).count, 2U);
    EXPECT_EQ(bufscope::find(values.slice(1, 4), {.bytes = "cdcc??3d"}).first, std::vector<std::uint64_t>{2});
    EXPECT_FALSE(bufscope::stats(values.slice(4, 1)).min);
}

TEST_P(LibraryData, WrongQuestionsAreRefused) {
    const Buffer<std::int8_t> values = Buffer<std::int8_t>{-128, 1, 2, 3, 4, 5}.to(device);
    EXPECT_EQ(bufscope::find(values, -128).count, 1U);
    EXPECT_EQ(bufscope::find(values, {.min = 1.5, .max = 1000}).count, 4U);
    for (const long double misfit : {128.0L, 1.5L, -HUGE_VALL, std::nanl("")}) {
        EXPECT_EQ(code_of([&] { bufscope::find(values, misfit); }), "bad-value") << misfit;
    }
    EXPECT_EQ(code_of([&] { bufscope::find(values.view({Scalar::f16}), 1e6); }), "bad-value");
    EXPECT_EQ(code_of([&] { bufscope::find(values, Search{}); }), "syntax");
    EXPECT_EQ(code_of([&] { bufscope::find(values, {.min = 2, .max = 1}); }), "bad-value");
    EXPECT_EQ(code_of([&] { bufscope::histogram(values, {.count = 0}); }), "bad-value");
    EXPECT_EQ(code_of([&] { bufscope::compare(values, values.slice(0, 5)); }), "out-of-range");
    EXPECT_EQ(code_of([&] { bufscope::compare(values.view({}, {2, 3}), values.view({}, {3, 2})); }), "bad-value");
}

TEST_P(LibraryData, FilesKeepTheirValuesAndNotes) {
    const Folder folder;
    const Buffer<std::int16_t> values = Buffer<std::int16_t>{1, -2, 300}.to(device);
    for (const char* name : {"a.npy", "a.safetensors", "a.csv", "a.bin"}) {
        EXPECT_EQ(bufscope::save(values, folder.path / name).bytes, 6U);
        const auto back = bufscope::load<std::int16_t>(folder.path / name, {}, {.on = device});
        EXPECT_EQ(back.device(), device);
        EXPECT_EQ(back.to_vector(), values.to_vector()) << name;
    }
    const Loaded table = bufscope::load(folder.write("b.csv", "x\n1.5\n"), {}, {.on = device});
    EXPECT_EQ(table.buffer.type(), type_of<double>);
    EXPECT_EQ(table.report.notes.at(0), "the numbers start on line 2");

    const std::string path = folder.path / "a.npy";
    EXPECT_EQ(code_of([&] { bufscope::save(values, path); }), "bad-file");
    EXPECT_EQ(code_of([&] { bufscope::save(values, path, {.overwrite = true, .type = Type{}}); }), "bad-value");
    EXPECT_EQ(code_of([&] { bufscope::load<std::int8_t>(path, {}, {.on = device}); }), "bad-file");
    EXPECT_EQ(code_of([&] { bufscope::load(path, {.header = true}); }), "bad-value");
    EXPECT_EQ(code_of([&] { bufscope::load(path, {.type = Type{Scalar::u8, 0}}); }), "bad-value");
    EXPECT_EQ(code_of([&] { bufscope::load(folder.path / "a.csv", {.delimiter = 'x'}); }), "bad-value");
    EXPECT_EQ(folder.entries(), 5);
}

} // namespace
} // namespace bufscope::test
