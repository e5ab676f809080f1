// Statistics, histograms, search, comparison and expectations, as loops on the host.
#include "core/amount.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/values.hpp"
#include "export/host_work.hpp"

#include <algorithm>
#include <cmath>

namespace bufscope::code {
namespace {

std::string numbers_of(Listing& out, const std::string& name, const std::string& array, Scalar scalar,
                       std::uint64_t lanes) {
    std::string numbers = out.local(name);
    out.line("long double *{} = numbers_{}({}, {});", numbers, scalar_name(scalar), array, size_text(lanes));
    out.finally(fmt::format("free({});", numbers));
    return numbers;
}

std::string tolerance_of(const Command& command, std::string_view key) {
    const std::string text = command.option(key).value_or("0");
    if (const double tolerance = parse_double(text); !std::isfinite(tolerance) || tolerance < 0) {
        refuse(ErrorCode::bad_value, "a tolerance is 0 or more, and finite, which {} is not", quote(text));
    }
    return Lanes::parse({Scalar::f64}, std::array{text}).text();
}

/// Values as the buffer's type rounds them.
std::string rounded(Listing& out, const std::string& name, Scalar scalar, std::span<const std::string> words) {
    return numbers_of(out, name, out.constants("given", Lanes::parse({scalar}, words)), scalar, words.size());
}

/// A bound need not be a value of the buffer's type.
std::string bound_of(Listing& out, const std::string& name, Scalar scalar, const std::string& bound) {
    try {
        return rounded(out, name, scalar, std::array{bound});
    } catch (const Error&) {
        return rounded(out, name, Scalar::f64, std::array{bound});
    }
}

/// Counts the `i` below `end` for which the condition holds. `i / step` is the element within the range.
void write_search(Listing& out, const Command& command, const outline::Part& part, std::uint64_t end,
                  std::uint64_t step, std::uint64_t stride, const std::string& condition) {
    out.line("size_t {} = 0;", out.local("matches"));
    out.line("printf(\"%s:\", {});", out.label(command.arguments[0]));
    out.line("for (size_t i = 0; i != {}; i += {}) {{\n    if ({} && matches++ < 100)\n"
             "        printf(\" %zu\", (size_t)({} + i / {}));\n}}",
             size_text(round_up(end, stride)), stride, condition, size_text(part.first()), step);
    out.statement(R"(printf(" (%zu found)\n", matches);)");
}

void find_bytes(Listing& out, const Command& command, const outline::Part& part, const std::string& array) {
    std::string digits = *command.option("bytes"), mask;
    std::erase(digits, ' ');
    for (char& digit : digits) {
        mask += digit == '?' ? '0' : 'f';
        digit = digit == '?' ? '0' : digit;
    }
    const std::uint64_t size = digits.size() / 2;
    if (size == 0) {
        refuse(ErrorCode::bad_value, "bytes= needs at least one byte");
    }
    const std::string wanted = out.constants("wanted", {Scalar::u8, from_hex(digits), true});
    write_search(out, command, part, std::max(part.bytes + 1, size) - size, part.type().bytes(), 1,
                 fmt::format("matches_bytes((const uint8_t *){} + i, {}, {}, {})", array, wanted,
                             out.constants("mask", {Scalar::u8, from_hex(mask), true}), size));
}

void find_numbers(Listing& out, const Command& command, const outline::Part& part, const std::string& numbers) {
    const Type type = part.type();
    const std::span words = std::span(command.arguments).subspan(1);
    if (words.size() > 1 && command.option("match") != "any") {
        write_search(out, command, part, std::max(lanes_in(part) + 1, words.size()) - words.size(), type.lanes,
                     type.lanes,
                     fmt::format("starts_run({} + i, {}, {})", numbers, rounded(out, "wanted", type.scalar, words),
                                 words.size()));
        return;
    }
    std::vector<std::string> conditions; // Each with @ for a lane's value.
    if (!words.empty()) {
        conditions.push_back(fmt::format("among(@, {}, {})", rounded(out, "wanted", type.scalar, words), words.size()));
    }
    for (const auto& [key, name, relation] : {std::array{"min", "lowest", ">="}, {"max", "highest", "<="}}) {
        if (const std::optional<std::string> bound = command.option(key)) {
            conditions.push_back(fmt::format("@ {} *{}", relation, bound_of(out, name, type.scalar, *bound)));
        }
    }
    if (conditions.empty()) {
        refuse(ErrorCode::syntax, "find needs values, min=, max= or bytes=");
    }
    std::vector<std::string> lanes;
    for (unsigned lane = 0; lane < type.lanes; ++lane) {
        const std::string value = lane == 0 ? numbers + "[i]" : fmt::format("{}[i + {}]", numbers, lane);
        lanes.push_back(join(split(join(conditions, " && "), '@'), value));
    }
    write_search(out, command, part, lanes_in(part), type.lanes, type.lanes,
                 type.lanes == 1 ? lanes[0] : "((" + join(lanes, ") ||\n         (") + "))");
}

void write_histogram(Listing& out, const Command& command, const outline::Part& part, const std::string& numbers) {
    const std::uint64_t bins = parse_count(command.option("bins").value_or("256"));
    if (bins == 0 || bins > 65536) {
        refuse(bins == 0 ? ErrorCode::bad_value : ErrorCode::too_large, "a histogram has 1 to 65536 bins");
    }
    const std::optional<std::string> min = command.option("min"), max = command.option("max");
    const double low = min ? parse_double(*min) : 0, high = max ? parse_double(*max) : 0;
    if (!std::isfinite(low) || !std::isfinite(high) || (min && max && low > high)) {
        refuse(ErrorCode::bad_value, "a histogram's min and max must be finite, and min must not be above max");
    }
    const Scalar scalar = is_float(part.type().scalar) ? part.type().scalar : Scalar::f64;
    const std::string lowest = min ? "*" + bound_of(out, "lowest", scalar, *min) : "NAN";
    const std::string highest = max ? "*" + bound_of(out, "highest", scalar, *max) : "NAN";
    out.line("show_histogram({}, {}, {}, {}, {}, {});", out.label(command.arguments[0]), numbers,
             size_text(lanes_in(part)), bins, lowest, highest);
}

/// An expression for the `struct comparison` of the part's numbers with those of a reference.
std::string comparison_of(const Command& command, const outline::Part& part, const std::string& numbers,
                          const std::string& reference, Type reference_type) {
    const Type type = part.type();
    return fmt::format("compare_numbers({}, {:d}, {}, {:d}, {}, {}, {}, {})", numbers, type.complex, reference,
                       reference_type.complex, size_text(values_in(part)), type.complex ? 1 : type.lanes,
                       tolerance_of(command, "atol"), tolerance_of(command, "rtol"));
}

void write_tolerant_expectation(Listing& out, const Command& command, std::span<const outline::Part> parts,
                                const std::string& numbers, std::string reference) {
    const outline::Part& part = parts[0];
    std::string problem = "NULL";
    if (command.arguments.size() > 1) {
        const Lanes wanted = values_of(command, part.type());
        problem = string_literal("it has another number of values");
        if (wanted.bytes.size() == part.bytes) {
            reference = numbers_of(out, "reference", out.constants("wanted", wanted), wanted.scalar, wanted.count());
        }
    }
    if (!reference.empty()) {
        problem =
            fmt::format("difference_in({})", comparison_of(command, part, numbers, reference, parts.back().type()));
    }
    out.line("const char *{} = {};", out.local("problem"), problem);
    if (command.option("finite") == "yes") {
        out.line("problem = problem ? problem : not_finite({}, {});", numbers, size_text(lanes_in(part)));
    }
    out.statement(
        fmt::format(fmt::runtime(command.expected_error == "mismatch"
                                     ? "if (!problem)\n    fail(\"%s holds the values that it should not\", {});"
                                     : "if (problem)\n    fail(\"%s: %s\", {}, problem);"),
                    out.label(command.arguments[0])));
}

} // namespace

bool is_exact_expectation(const Command& command) {
    return command.op == "expect" && command.arguments.size() > 1 && !command.option("atol") &&
           !command.option("rtol") && command.option("finite") != "yes";
}

std::vector<outline::Part> analysed_parts(const outline::Outline& outline, const Command& command) {
    std::vector parts{outline.range(Range::parse(command.arguments.at(0)))};
    if (const auto reference = command.op == "compare" ? command.arguments.at(1) : command.option("from")) {
        const outline::Part part = compared_part(parts[0], outline.range(Range::parse(*reference)));
        parts.push_back(part.piece(0, round_up(part.bytes, part.type().bytes())));
    }
    return parts;
}

void analyse(Listing& out, const Command& command, std::span<const outline::Part> parts,
             const std::function<std::string(std::size_t)>& fetch) {
    out.note("Bufscope does this on the device, and this program on the host.");
    const outline::Part& part = parts[0];
    if (command.option("bytes")) {
        find_bytes(out, command, part, fetch(0));
        return;
    }
    const std::string label = out.label(command.arguments[0]), count = size_text(lanes_in(part));
    const std::string numbers = numbers_of(out, "numbers", fetch(0), part.type().scalar, lanes_in(part));
    const std::string reference =
        parts.size() == 1 ? "" : numbers_of(out, "reference", fetch(1), parts[1].type().scalar, lanes_in(parts[1]));
    if (command.op == "stats") {
        out.line("show_stats({}, {}, {});", label, numbers, count);
    } else if (command.op == "histogram") {
        write_histogram(out, command, part, numbers);
    } else if (command.op == "compare") {
        out.line("show_comparison({}, {});", label, comparison_of(command, part, numbers, reference, parts[1].type()));
    } else if (command.op == "expect") {
        write_tolerant_expectation(out, command, parts, numbers, reference);
    } else {
        find_numbers(out, command, part, numbers);
    }
}

} // namespace bufscope::code
