// Files for the tests to load, built byte by byte.
#pragma once

#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/values.hpp"
#include "files/files.hpp"
#include "language/op.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

namespace bufscope::test {

using OptionList = decltype(Command::options);

class Folder {
public:
    Folder() {
        std::string pattern = std::filesystem::temp_directory_path() / "bufscope-test-XXXXXX";
        if (mkdtemp(pattern.data()) == nullptr) {
            throw std::runtime_error("cannot make " + pattern);
        }
        path = pattern;
    }
    ~Folder() {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
    }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;

    std::filesystem::path write(const std::string& name, std::string_view bytes) const {
        std::ofstream(path / name, std::ios::binary) << bytes;
        return path / name;
    }
    std::string read(const std::string& name) const {
        std::ostringstream bytes;
        bytes << std::ifstream(path / name, std::ios::binary).rdbuf();
        return bytes.str();
    }
    std::ptrdiff_t entries() const { return std::distance(std::filesystem::directory_iterator(path), {}); }

    std::filesystem::path path;
};

inline std::string little(std::uint64_t number, std::size_t bytes) {
    return {reinterpret_cast<const char*>(&number), bytes};
}

/// "1 2.5" as the bytes of that type.
inline std::string packed(std::string_view type, std::string_view values) {
    const std::vector<std::byte> bytes = parse_values(Type::parse(type), split(values, ' '));
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::string npy(std::string_view descr, std::string_view shape, const std::string& data, bool fortran = false,
                       char version = 1) {
    std::string header =
        fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': ({}), }}", descr, fortran ? "True" : "False", shape);
    const std::size_t prefix = version == 1 ? 10 : 12;
    header.resize(round_up(prefix + header.size() + 1, 64) - prefix - 1, ' ');
    return std::string("\x93NUMPY") + version + '\0' + little(header.size() + 1, prefix - 8) + header + '\n' + data;
}

inline std::uint32_t zip_checksum(std::string_view bytes) {
    std::uint32_t sum = ~0U;
    for (const char c : bytes) {
        sum ^= static_cast<unsigned char>(c);
        for (int bit = 0; bit < 8; ++bit) {
            sum = (sum >> 1U) ^ ((sum & 1U) != 0 ? 0xedb88320U : 0);
        }
    }
    return ~sum;
}

/// With `deflated`, each member is one block of deflate's own uncompressed kind.
inline std::string zip_of(const OptionList& members, bool deflated, std::uint32_t extra_claimed_bytes = 0) {
    std::string body, directory;
    for (const auto& [name, bytes] : members) {
        const std::string data = deflated ? "\1" + little(bytes.size(), 2) + little(~bytes.size(), 2) + bytes : bytes;
        const std::string facts = little(20, 4) + little(deflated ? 8 : 0, 6) + little(zip_checksum(bytes), 4) +
                                  little(data.size(), 4) + little(bytes.size() + extra_claimed_bytes, 4) +
                                  little(name.size(), 4);
        directory +=
            fmt::format("PK\1\2{}{}{}{}{}", little(20, 2), facts, std::string(10, '\0'), little(body.size(), 4), name);
        body += fmt::format("PK\3\4{}{}{}", facts, name, data);
    }
    return body + directory + "PK\5\6" + little(0, 4) + little(members.size() * 0x10001, 4) +
           little(directory.size(), 4) + little(body.size(), 6);
}

inline std::string safetensors(const std::string& header, const std::string& data) {
    return little(header.size(), 8) + header + data;
}

/// All of a source's lanes, each put where its spot says.
inline std::vector<std::byte> drain(ArraySource& source) {
    const ArrayInfo& info = source.info();
    const std::uint64_t lane = Type{info.stored}.bytes();
    std::uint64_t lanes = info.type.lanes;
    for (const std::uint64_t extent : info.shape) {
        lanes *= extent;
    }
    std::vector<std::byte> all(lanes * lane);
    for (Block block = source.next(); !block.bytes.empty(); block = source.next()) {
        const Spot& spot = block.spot;
        for (std::uint64_t i = 0; i < spot.slices * spot.rows; ++i) {
            const std::uint64_t first = spot.first + i / spot.rows * spot.slice_step + i % spot.rows * spot.row_step;
            std::memcpy(&all.at(first * lane), &block.bytes[i * spot.run * lane], spot.run * lane);
        }
    }
    return all;
}

inline LoadOptions load_options(const OptionList& words) {
    const Op op(Command{"load", {"a", "file"}, words});
    op.require_valid();
    return op.as<op::Load>()->options;
}

/// "f32 (2,1) 1 2.5", then the record and the notes; or the error's code and message.
inline std::string loaded(const std::string& name, std::string_view bytes, const OptionList& options = {}) {
    const Folder folder;
    try {
        const auto source = files::open_array(folder.write(name, bytes), load_options(options));
        const ArrayInfo& info = source->info();
        std::string text = fmt::format("{} ({})", info.type.name(), format_shape(info.shape));
        const std::vector<std::byte> all = drain(*source);
        for (std::size_t at = 0; at < all.size(); at += Type{info.stored}.bytes()) {
            text += " " + format_lane(info.stored, &all[at]);
        }
        text += info.record.empty() ? "" : " as " + info.record;
        return text + (info.notes.empty() ? "" : " | " + join(info.notes, " | "));
    } catch (const Error& error) {
        return fmt::format("{}: {}", to_string(error.code()), error.what());
    }
}

/// The text has these parts, in this order.
inline testing::AssertionResult says(const std::string& text, std::initializer_list<std::string_view> parts) {
    std::size_t at = 0;
    for (const std::string_view part : parts) {
        at = text.find(part, at);
        if (at == std::string::npos) {
            return testing::AssertionFailure() << "no " << quote(part) << " in " << text.substr(0, 500);
        }
    }
    return testing::AssertionSuccess();
}

} // namespace bufscope::test
