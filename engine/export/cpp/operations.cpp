// The commands that move bytes or look at them, as calls of the library.
#include "core/text.hpp"
#include "export/cpp/writer.hpp"

namespace bufscope::code {

std::string LibraryWriter::write(const op::Write& written) {
    if (op().from) {
        return issue(fmt::format("write({}, {}{})", range(written.range), range(part(0)), how()));
    }
    const Lanes values = Lanes::parse(part(0).type(), written.values);
    return issue(fmt::format("write_values<{}>({}, {{{}}}{})", c_type(values.scalar), range(written.range),
                             values.text(), how()));
}

std::string LibraryWriter::write(const op::Read& read) {
    if (read.into) {
        return issue(fmt::format("read({}, {}{})", range(part(0)), range(*read.into), how()));
    }
    shows_later_ = shows_later_ || !op().blocks();
    return issue(fmt::format("show_{}({}, {}{})", scalar_name(part(0).type().scalar), out_.label(read.range.text),
                             range(part(0)), how()));
}

std::string LibraryWriter::write(const op::Fill& fill) {
    const Lanes pattern = Lanes::parse(part(0).type(), fill.values);
    return issue(
        fmt::format("fill_values<{}>({}, {{{}}}{})", c_type(pattern.scalar), range(part(0)), pattern.text(), how()));
}

std::string LibraryWriter::write(const op::Generate& generate) {
    return issue(fmt::format("generate({}, Data::{}, {}{})", range(part(0)),
                             enumerator_name(generate.data, {"iota", "random", "address"}),
                             size_text(generate.seed.value_or(0)), how()));
}

std::string LibraryWriter::write(const op::Copy& copy) {
    std::vector<std::string> pairs;
    for (std::size_t i = 0; i < copy.ranges.size(); i += 2) {
        pairs.push_back(range(copy.ranges[i]) + ", " + range(copy.ranges[i + 1]));
    }
    const std::string ranges = pairs.size() == 1 ? pairs[0] : "std::vector<CopyPair>{{" + join(pairs, "}, {") + "}}";
    return issue(fmt::format("copy({}{})", ranges, how()), ".event");
}

std::string LibraryWriter::write(const op::CopyRect& copy) {
    const auto side = [](const Rect::Side& given) {
        return fmt::format("{{{}, {}, {}}}", sizes_text(given.origin), size_text(given.row_pitch),
                           size_text(given.slice_pitch));
    };
    return issue(fmt::format("copy_rect({}, {}, {{.size = {}, .source = {}, .target = {}}}{})", range(part(0)),
                             range(part(1)), sizes_text(copy.rect.size), side(copy.rect.source), side(copy.rect.target),
                             how()));
}

std::string LibraryWriter::write(const op::Prefetch& prefetch) {
    return issue(fmt::format("prefetch({}, {}{})", range(part(0)), device(outline_.device(prefetch.device)), how()));
}

std::string LibraryWriter::write(const op::Wait& wait) {
    std::vector<std::string> waits;
    for (const std::string& name : wait.events) {
        const std::string& event = events_.at(name);
        waits.push_back((gates_.contains(event) ? fmt::format("static_cast<Event>({})", event) : event) + ".wait();");
    }
    return waits.empty() ? finish_all() : join(waits, "\n");
}

std::string LibraryWriter::write(const op::Pause& pause) {
    return fmt::format("pause_ms({});", pause.milliseconds);
}

std::string LibraryWriter::fetched(const outline::Part& used, const std::string& arguments) {
    const std::string values = out_.local("values");
    out_.line("const auto {} = values_in<{}>({}{});", values, c_type(used.type().scalar), range(used), arguments);
    return values + ".data()";
}

void LibraryWriter::write_analysis() {
    analyse(out_, op(), resolved_.uses, [&](std::size_t i) { return fetched(part(i), i == 0 ? how(false) : ""); });
}

std::string LibraryWriter::write(const op::Expect& expect) {
    const Lanes wanted = Lanes::parse(part(0).type(), expect.values);
    return fmt::format("expect_{}({}, {}, {{{}}}{});", scalar_name(wanted.scalar), out_.label(expect.range.text),
                       range(part(0)), wanted.text(), how(false));
}

std::string LibraryWriter::write(const op::Save& save) {
    // A clone waits for the writes that are pending.
    save_file(out_, save, part(0), fetched(part(0), ".clone({.on = Device::host()})"));
    return "";
}

} // namespace bufscope::code
