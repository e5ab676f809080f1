// What a lesson writes between braces: figures, arithmetic on them, and conditions.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace bufscope::lessons {

/// It also bounds the nesting of brackets.
inline constexpr std::size_t max_expression_bytes = 400;

enum class Unit { number, bytes, time, rate, truth, text, code };

struct Value {
    Unit unit = Unit::number;
    double number = 0; ///< Bytes, nanoseconds, GB/s, or 1 for true.
    std::string text = {};
    double spread = 0;        ///< The uncertainty of a measured figure, relative to it.
    std::string missing = {}; ///< Why there is no value. What is computed from it is missing too.
    std::string label = {};   ///< Set if this is a command's result, by its bare name.

    bool is_text() const { return unit == Unit::text || unit == Unit::code; }
    /// With its unit, and to three significant digits unless it is a whole number.
    std::string shown() const;
    /// A text equals the number that it spells.
    bool equals(const Value& other) const;
};

/// Gives names and functions their values, and throws for one that does not exist.
class Scope {
public:
    virtual ~Scope() = default;
    virtual Value look_up(const std::string& name) const = 0;
    virtual Value call(const std::string& function, std::span<const Value> arguments) const = 0;

    /// Throws `syntax` or `too-large`. Every part is evaluated, so one pass finds a mistake in any of them, whatever
    /// the values are.
    Value evaluate(std::string_view expression) const;
};

} // namespace bufscope::lessons
