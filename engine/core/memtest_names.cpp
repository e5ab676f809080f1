#include "core/memtest_names.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <array>

namespace bufscope {

std::span<const MemoryTestInfo> memory_tests() {
    using enum MemoryTest;
    static constexpr std::array<MemoryTestInfo, 9> tests{{
        {own_address, "own-address", "Each word holds its address: finds addresses that share a cell"},
        {walking_ones, "walking-ones", "A lone 1 walks through each byte: finds bits that pull on their neighbours"},
        {walking_zeros, "walking-zeros", "The same with a lone 0"},
        {moving_inversions, "moving-inversions", "Zeros and ones are inverted upwards and downwards: finds stuck bits"},
        {random, "random", "Noise and its inverse: finds faults that depend on the data"},
        {modulo_20, "modulo-20", "Every 20th line must stay while all around it are rewritten: finds disturbance"},
        {block_move, "block-move", "Noise moves between the two halves: finds faults under mixed reads and writes"},
        {bit_fade, "bit-fade", "Zeros, then ones, are left alone for a while: finds cells that leak"},
        {transfer, "transfer", "Noise crosses the bus each way, and the other side checks it"},
    }};
    return tests;
}

bool asks_for_all(const MemtestRequest& request) {
    return std::ranges::any_of(request.tests, [](const std::string& name) { return to_lower(trim(name)) == "all"; });
}

std::vector<MemoryTestInfo> requested_tests(const MemtestRequest& request) {
    if (!(request.fade_seconds >= 0 && request.fade_seconds <= max_fade_seconds)) {
        refuse(ErrorCode::bad_value, "the fade takes 0 to {} seconds, not {}", max_fade_seconds, request.fade_seconds);
    }
    if (request.bytes && *request.bytes < 1024) {
        refuse(ErrorCode::bad_value, "{} B is too little to test: give 1KiB or more, with its unit", *request.bytes);
    }
    std::vector<std::string> names, wanted;
    for (const MemoryTestInfo& test : memory_tests()) {
        names.emplace_back(test.name);
    }
    for (const std::string& given : request.tests) {
        std::string name = to_lower(trim(given));
        std::ranges::replace_if(name, [](char letter) { return letter == '_' || letter == ' '; }, '-');
        if (name != "all" && std::ranges::count(names, name) == 0) {
            refuse(ErrorCode::no_such_name, "there is no test {} among {}{}", quote(given), join(names, ", "),
                   suggestion(name, names));
        }
        wanted.push_back(name);
    }
    std::vector<MemoryTestInfo> chosen;
    std::ranges::copy_if(memory_tests(), std::back_inserter(chosen), [&](const MemoryTestInfo& test) {
        return wanted.empty() || asks_for_all(request) || std::ranges::count(wanted, test.name) != 0;
    });
    return chosen;
}

} // namespace bufscope
