// How an API describes its driver's functions.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace bufscope {

struct Constant {
    std::uint64_t value = 0;
    std::string_view name;
};

/// The names of a parameter's values.
struct Constants {
    enum class Form { choice, flags, hexadecimal };

    Form form = Form::choice;
    std::span<const Constant> names = {};
    bool in_c = false; ///< The call's C text has the names too, and not only its explanation.
};

inline constexpr Constants hexadecimal{Constants::Form::hexadecimal};

struct DriverParameter {
    constexpr DriverParameter(const char* its_name, const Constants* its_constants = nullptr, bool it_blocks = false)
        : name(its_name), constants(its_constants), blocks(it_blocks) {}

    const char* name;
    const Constants* constants;
    bool blocks; ///< Unless it is 0, the call waits for its work.
};

struct DriverFunction {
    enum class Purpose { other, queues, waits, bookkeeping };

    std::string_view name;
    std::vector<DriverParameter> parameters = {};
    Purpose purpose = Purpose::other;
};

} // namespace bufscope
