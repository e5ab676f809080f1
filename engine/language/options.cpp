#include "language/options.hpp"

#include "core/amount.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace bufscope {
namespace {

template <std::size_t Size>
std::array<std::uint64_t, Size> padded_numbers(const Command& command, std::string_view key, std::uint64_t missing) {
    const std::vector<std::uint64_t> given = option_numbers(command, key);
    if (given.size() > Size) {
        refuse(ErrorCode::syntax, "{}= takes at most {} numbers", key, Size);
    }
    std::array<std::uint64_t, Size> all{};
    all.fill(missing);
    std::ranges::copy(given, all.begin());
    return all;
}

} // namespace

Access parse_access(std::string_view word) {
    return word == "read"    ? Access::read
           : word == "write" ? Access::write
           : word == "none"  ? Access::none
                             : Access::read_write;
}

MapMode parse_map_mode(std::string_view word) {
    return word == "read"      ? MapMode::read
           : word == "write"   ? MapMode::write
           : word == "discard" ? MapMode::discard
                               : MapMode::read_write;
}

std::vector<std::uint64_t> option_numbers(const Command& command, std::string_view key) {
    const std::optional<std::string> text = command.option(key);
    return text ? parse_shape(*text, Type{}) : std::vector<std::uint64_t>{};
}

std::vector<std::uint64_t> strides_of(const Command& command, Type type) {
    std::vector<std::uint64_t> strides;
    if (const std::optional<std::string> text = command.option("strides")) {
        for (const std::string& stride : split(*text, ',')) {
            strides.push_back(Amount::parse(stride).bytes(type));
        }
    }
    return strides;
}

Rect rect_of(const Command& command) {
    const auto side = [&](const std::string& key) {
        const auto [row, slice] = padded_numbers<2>(command, key + "-pitch", 0);
        return Rect::Side{padded_numbers<3>(command, key, 0), row, slice};
    };
    return {padded_numbers<3>(command, "size", 1), side("src"), side("dst")};
}

void require_driver_options(const Command& command) {
    for (const char* key : {"via", "width", "items", "guard", "pitch"}) {
        if (command.option(key)) {
            refuse(ErrorCode::unsupported, "{}= is Bufscope's own doing, which unchecked leaves out", key);
        }
    }
}

} // namespace bufscope
