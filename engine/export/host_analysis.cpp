// Statistics, histograms, search and comparison, as loops on the host.
#include "core/amount.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/values.hpp"
#include "export/host_work.hpp"

#include <algorithm>

namespace bufscope::code {
namespace {

std::string numbers_of(Listing& out, const std::string& name, const std::string& array, Scalar scalar,
                       std::uint64_t lanes) {
    std::string numbers = out.local(name);
    out.line("long double *{} = numbers_{}({}, {});", numbers, scalar_name(scalar), array, size_text(lanes));
    out.finally(fmt::format("free({});", numbers));
    return numbers;
}

std::string real_option(const Command& command, std::string_view key, const char* missing) {
    const std::optional<std::string> text = command.option(key);
    return text ? Lanes::parse({Scalar::f64}, std::array{*text}).text() : missing;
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

} // namespace

std::vector<outline::Part> analysed_parts(const outline::Outline& outline, const Command& command) {
    std::vector parts{outline.range(command.arguments.at(0))};
    if (command.op == "compare") {
        const outline::Part reference = outline.range(command.arguments.at(1));
        parts.push_back(fitted(reference, converted_bytes(parts[0], reference.type())));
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
    if (command.op == "stats") {
        out.line("show_stats({}, {}, {});", label, numbers, count);
    } else if (command.op == "histogram") {
        const std::uint64_t bins = parse_count(command.option("bins").value_or("256"));
        if (bins == 0 || bins > 65536) {
            refuse(ErrorCode::bad_value, "a histogram has 1 to 65536 bins");
        }
        out.line("show_histogram({}, {}, {}, {}, {}, {});", label, numbers, count, bins,
                 real_option(command, "min", "NAN"), real_option(command, "max", "NAN"));
    } else if (command.op == "compare") {
        const std::string reference = numbers_of(out, "reference", fetch(1), parts[1].type().scalar, lanes_in(part));
        out.line("show_comparison({}, {}, {}, {}, {}, {}, {});", label, numbers, reference, count, part.type().lanes,
                 real_option(command, "atol", "0"), real_option(command, "rtol", "0"));
    } else {
        find_numbers(out, command, part, numbers);
    }
}

} // namespace bufscope::code
