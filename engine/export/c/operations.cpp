// The commands that move bytes or look at them.
#include "core/amount.hpp"
#include "core/text.hpp"
#include "export/c/writer.hpp"
#include "language/options.hpp"

#include <algorithm>
#include <bit>

namespace bufscope::code {
namespace {

Operand fitted_target(const Writer& writer, const std::string& range, std::uint64_t bytes) {
    return writer.operand(outline::fitted(writer.outline.range(Range::parse(range)), bytes), true);
}

void write_write(Writer& writer, const Command& command) {
    const std::optional<std::string> from = command.option("from");
    if (from) {
        const Operand source = writer.operand(*from, false);
        writer.submit_transfer(command, source, fitted_target(writer, command.arguments[0], source.part.bytes));
        return;
    }
    const Lanes values = values_of(command, writer.outline.range(Range::parse(command.arguments[0])).type());
    const Operand target = fitted_target(writer, command.arguments[0], values.bytes.size());
    const auto write = [&writer, values, target](const Enqueue& how) {
        writer.transfer(how, Span::of_array(writer.out.constants("values", values), values.bytes.size()),
                        Span::of(target));
    };
    writer.run(command, {target}, write, writer.is_one_call(Span::of_array("", values.bytes.size()), Span::of(target)));
}

void write_read(Writer& writer, const Command& command) {
    const Operand source = writer.operand(command.arguments.at(0), false);
    if (const std::optional<std::string> into = command.option("into")) {
        writer.submit_transfer(command, source, fitted_target(writer, *into, source.part.bytes));
        return;
    }
    writer.run(command, {source}, [&writer, source, range = command.arguments[0]](const Enqueue& how) {
        show_values(writer.out, range, source.part, writer.fetch(how, source, "values"));
    });
}

/// The shortest pattern that gives the same bytes, as lanes of its own type if it is a whole number of those.
Lanes shortest_period(Lanes pattern) {
    std::vector<std::byte>& bytes = pattern.bytes;
    for (std::size_t period = 1; period <= 128 && period < bytes.size(); period *= 2) {
        if (bytes.size() % period == 0 &&
            std::equal(bytes.begin() + static_cast<std::ptrdiff_t>(period), bytes.end(), bytes.begin())) {
            bytes.resize(period);
        }
    }
    return bytes.size() % Type{pattern.scalar}.bytes() == 0 ? pattern : Lanes{Scalar::u8, bytes, true};
}

void write_fill(Writer& writer, const Command& command) {
    const Operand target = writer.operand(command.arguments.at(0), true);
    const Lanes given = values_of(command, target.part.type());
    const std::uint64_t bytes = target.part.bytes;
    const auto driver_takes = [&](const Lanes& pattern) {
        const std::uint64_t size = pattern.bytes.size();
        return bytes != 0 && !target.object->host && target.part.contiguous() && std::has_single_bit(size) &&
               size <= (writer.api.target == ProgramTarget::cuda ? 4 : 128) && target.place().offset_bytes % size == 0;
    };
    const Lanes pattern = driver_takes(given) ? given : shortest_period(given);
    const bool direct = driver_takes(pattern);
    const auto write = [&writer, target, given, pattern, bytes, direct](const Enqueue& how) {
        if (direct) {
            writer.api.fill(how, target.place(), bytes, pattern);
            return;
        }
        if (target.object->host && target.part.contiguous()) {
            writer.out.line("repeat({0}, {1}, {2}, sizeof {2});",
                            (*target.object->host + target.part.handle_offset()).text(), size_text(bytes),
                            writer.out.constants("pattern", given));
            return;
        }
        writer.out.note("No driver call repeats this pattern over this range, so the host does.");
        const std::string array = writer.out.constants("pattern", given);
        const std::string values = writer.temporary("values", Scalar::u8, "allocate(" + size_text(bytes) + ")");
        writer.out.line("repeat({0}, {1}, {2}, sizeof {2});", values, size_text(bytes), array);
        writer.transfer(how, Span::of_array(values, bytes), Span::of(target));
    };
    writer.run(command, {target}, write, direct);
}

void write_generate(Writer& writer, const Command& command) {
    const Operand target = writer.operand(command.arguments.at(0), true);
    writer.run(command, {target}, [&writer, target, command](const Enqueue& how) {
        if (!target.object->host) {
            writer.out.note("No driver call makes data. Bufscope runs a kernel, and this program uses the host.");
        }
        writer.transfer(how, Span::of_array(generated(writer.out, command, target.part), target.part.bytes),
                        Span::of(target));
    });
}

void write_copy(Writer& writer, const Command& command) {
    const auto converts = [as_bytes = command.option("as") == "bytes"](const Operand& from, Type to) {
        return !as_bytes && needs_conversion(from.part.type(), to);
    };
    std::vector<Operand> pairs;
    for (std::size_t i = 0; i < command.arguments.size(); i += 2) {
        const Operand from = writer.operand(command.arguments[i], false);
        const Type type = writer.outline.range(Range::parse(command.arguments[i + 1])).type();
        pairs.push_back(from);
        pairs.push_back(fitted_target(writer, command.arguments[i + 1],
                                      converts(from, type) ? converted_bytes(from.part, type) : from.part.bytes));
    }
    if (pairs.size() == 2 && !converts(pairs[0], pairs[1].part.type())) {
        writer.submit_transfer(command, pairs[0], pairs[1]);
        return;
    }
    writer.run(command, pairs, [&writer, pairs, converts](const Enqueue& how) {
        for (std::size_t i = 0; i < pairs.size(); i += 2) {
            const Operand &from = pairs[i], &to = pairs[i + 1];
            if (!converts(from, to.part.type())) {
                writer.transfer(how, Span::of(from), Span::of(to));
                continue;
            }
            if (!from.object->host || !to.object->host) {
                writer.out.note("No driver call converts. Bufscope runs a kernel, and this program uses the host.");
            }
            const std::string array = converted(writer.out, writer.fetch(how, from, "from"), from.part.type(),
                                                to.part.type(), lanes_in(from.part));
            writer.transfer(how, Span::of_array(array, to.part.bytes), Span::of(to));
        }
    });
}

/// One side of a block. `is_plain` stays true only if every driver takes the side as it was given.
Span block_of(const Operand& range, const Rect::Side& side, const std::array<std::uint64_t, 3>& size, bool& is_plain) {
    Span block = Span::of(range, {block_in(range.part, side, size)});
    is_plain = is_plain && side.origin[0] + size[0] <= side.row_pitch &&
               (side.origin[1] + size[1]) * side.row_pitch <= side.slice_pitch &&
               (range.object->place.space != Place::Space::object ||
                block.footprints[0].offset_bytes + size[2] * side.slice_pitch <= range.object->bytes);
    return block;
}

void write_copy_rect(Writer& writer, const Command& command) {
    const Operand from = writer.operand(command.arguments.at(0), false);
    const Operand to = writer.operand(command.arguments.at(1), true);
    const Rect rect = outline::with_pitches(rect_of(command));
    bool is_plain = true;
    const Span source = block_of(from, rect.source, rect.size, is_plain);
    const Span target = block_of(to, rect.target, rect.size, is_plain);
    const auto is_simple = [&](const Span& span) {
        return span.host_access == Access::read_write &&
               (writer.api.target == ProgramTarget::cuda || span.start.space != Place::Space::pointer);
    };
    is_plain = is_plain && is_simple(source) && is_simple(target) && !(from.object->host && to.object->host) &&
               (source.start_for_blocks.base != target.start_for_blocks.base ||
                (rect.source.row_pitch == rect.target.row_pitch && rect.source.slice_pitch == rect.target.slice_pitch));
    const auto write = [=, &writer](const Enqueue& how) {
        is_plain ? writer.api.copy_block(how, source.start_for_blocks + from.part.handle_offset(),
                                         target.start_for_blocks + to.part.handle_offset(), rect)
                 : writer.transfer(how, source, target);
    };
    writer.run(command, {from, to}, write, is_plain || writer.is_one_call(source, target));
}

void write_analysis(Writer& writer, const Command& command) {
    const std::vector<outline::Part> parts = analysed_parts(writer.outline, command);
    std::vector<Operand> operands;
    operands.reserve(parts.size());
    for (const outline::Part& part : parts) {
        operands.push_back(writer.operand(part, false));
    }
    writer.run(command, operands, [&](const Enqueue& how) {
        analyse(writer.out, command, parts, [&](std::size_t i) { return writer.fetch(how, operands[i], "values"); });
    });
}

void write_expect(Writer& writer, const Command& command) {
    if (!is_exact_expectation(command)) {
        write_analysis(writer, command);
        return;
    }
    const Operand range = writer.operand(command.arguments.at(0), false);
    writer.run(command, {range}, [&](const Enqueue& how) {
        write_expectation(writer, command, range.part,
                          [&](const std::string&) { return writer.fetch(how, range, "found"); });
    });
}

} // namespace

void write_expectation(Writer& writer, const Command& command, const outline::Part& range,
                       const std::function<std::string(const std::string&)>& fetch) {
    const Lanes wanted = values_of(command, range.type());
    const bool must_differ = command.expected_error == "mismatch";
    const std::string label = writer.out.label(command.arguments[0]);
    if (wanted.bytes.size() != range.bytes) {
        if (!must_differ) {
            writer.out.line("fail(\"%s has {} B, but {} B are expected\", {});", range.bytes, wanted.bytes.size(),
                            label);
        }
        return;
    }
    const std::string array = writer.out.constants("wanted", wanted);
    const std::string found = fetch(array);
    if (!writer.api.keeps_status()) {
        writer.out.line("expect_{}{}({}, {}, {}, {});", must_differ ? "other_" : "", scalar_name(wanted.scalar), label,
                        found, array, wanted.count());
    }
}

Handlers operation_writers() {
    return {{"write", write_write},         {"read", write_read},         {"expect", write_expect},
            {"fill", write_fill},           {"generate", write_generate}, {"copy", write_copy},
            {"copy-rect", write_copy_rect}, {"stats", write_analysis},    {"histogram", write_analysis},
            {"find", write_analysis},       {"compare", write_analysis}};
}

} // namespace bufscope::code
