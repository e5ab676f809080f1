#include "check/write_up.hpp"

#include "check/private_data.hpp"
#include "commands/script.hpp"
#include "core/text.hpp"
#include "core/values.hpp"
#include "export/program.hpp"

#include <algorithm>
#include <numeric>

namespace bufscope::check {
namespace {

Command with_expectation(const Step& step) {
    Command command = step.command;
    if (step.forbidden()) {
        command.expected_error = (step.api == Api::host ? "" : "driver:") + join(step.statuses, ",");
    }
    return command;
}

/// Commands that fail where a `read` gave wrong bytes.
Script expectation_of_bytes(const Step& read, const Bytes& actual, bool narrow) {
    constexpr std::uint64_t max_whole_bytes = 32, window_bytes = 16;
    const outline::Part& part = *read.shown;
    const Type type = part.type();
    const Contents::Sample expected = read.expected.sample(0, actual.size());
    const auto is_known = [&](std::uint64_t at, std::uint64_t bytes) {
        return read.expected.slice(at, bytes).known_bytes() == bytes;
    };
    std::uint64_t begin = 0, end = actual.size();
    if (end > max_whole_bytes || !is_known(0, end)) {
        begin = read.expected.differences(actual).first[0] / type.bytes() * type.bytes();
        for (end = begin + type.bytes(); end - begin < window_bytes && is_known(end, type.bytes());) {
            end += type.bytes();
        }
    }
    const auto expecting = [&](const std::string& name, std::uint64_t start) {
        Command expect{"expect", {fmt::format("{}[{}:+{}]", name, start / type.bytes(), (end - begin) / type.bytes())}};
        for (std::uint64_t at = begin; at < end; at += type.lane_bytes()) {
            expect.arguments.push_back(format_lane(type.scalar, &expected.bytes[at]));
        }
        return expect;
    };
    if (narrow || !read.on_driver || end - begin == actual.size()) {
        Command expect = expecting(part.buffer->name, part.start_bytes + begin);
        expect.unchecked = read.command.unchecked;
        std::ranges::copy_if(read.command.options, std::back_inserter(expect.options),
                             [](const auto& option) { return option.first == "after" || option.first == "queue"; });
        return {expect};
    }
    Command same_read = read.command;
    same_read.set_option("into", "seen");
    // The noise keeps a read that brings nothing from passing by luck.
    return {{"alloc", {"seen", type.name(), std::to_string(part.count())}, {{"on", "host"}}},
            {"generate", {"seen", "random"}, {{"seed", "12345"}}},
            same_read,
            expecting("seen", begin)};
}

Difference difference_of(const Step& read, const Bytes& actual) {
    constexpr std::uint64_t row = 16, shown_bytes = 4 * row;
    const Contents::Differences wrong = read.expected.differences(actual);
    const std::uint64_t start = read.shown->start_bytes, first = start + wrong.first[0];
    const std::uint64_t from = std::max(start, first / row * row - std::min(row, first / row * row)) - start;
    const std::span seen = std::span(actual).subspan(from, std::min(shown_bytes, actual.size() - from));
    Contents::Sample expected = read.expected.sample(from, seen.size());
    for (std::size_t i = 0; i < seen.size(); ++i) {
        expected.bytes[i] = expected.known[i] ? expected.bytes[i] : seen[i];
    }
    return {read.shown->buffer->name,
            start + from,
            std::move(expected.bytes),
            Bytes(seen.begin(), seen.end()),
            std::move(expected.known),
            first,
            wrong.count};
}

void state_outcome(Finding& finding, const Step& step, const Deviation& deviation) {
    finding.expected = step.forbidden() ? join(step.statuses, " or ") : "success";
    finding.actual =
        deviation.lost() || deviation.call != step.call ? without_local_names(deviation.message) : deviation.status;
    if (!deviation.bytes.empty()) {
        const Difference& difference = finding.difference.emplace(difference_of(step, deviation.bytes));
        const std::uint64_t at = difference.first_byte - difference.offset_bytes;
        const auto byte = [&](const Bytes& bytes) {
            return fmt::format("byte {} of {} is {:#04x}", difference.first_byte, difference.buffer,
                               std::to_integer<int>(bytes[at]));
        };
        finding.expected = byte(difference.expected);
        finding.actual = fmt::format("{} ({} wrong)", byte(difference.actual), counted(difference.wrong_bytes, "byte"));
    } else if (deviation.kind == Finding::Kind::wrong_status && deviation.status.empty()) {
        finding.actual = step.api == Api::opencl ? "CL_SUCCESS" : step.api == Api::cuda ? "CUDA_SUCCESS" : "success";
    } else if (step.command.op.starts_with("expect") && !step.forbidden() && !deviation.lost()) {
        const Command& command = step.command;
        finding.expected = command.op == "expect-times"
                               ? "time stamps that agree with the order and the time that passed"
                           : command.op == "expect-event"
                               ? fmt::format("the event {} is {}", command.arguments[0], command.arguments[1])
                               : quote(to_text(command)) + " holds";
    }
}

std::string rule_text(const Rule& rule, const Step& step, const DeviceInfo& device) {
    const std::string source = !step.on_driver ? "Bufscope's reference of commands, " + step.command.op
                               : step.api == Api::cuda
                                   ? "CUDA Driver API, " + step.call
                                   : fmt::format("{} API specification, {}", specification_of(device),
                                                 rule.section.empty() ? step.call : rule.section);
    return is_specified(rule, device) ? fmt::format("{} ({})", rule.text, source)
                                      : fmt::format("{} {} ({})", rule.text, rule.doubt, source);
}

void add_reproducer(Finding& finding, const Proof& proof, const DeviceInfo& device, std::size_t first_line) {
    if (device.backend == "host") {
        finding.notes.emplace_back("There is no C file, since the host has no driver to call.");
        return;
    }
    std::vector<std::size_t> lines(proof.script.size());
    std::iota(lines.begin(), lines.end(), first_line);
    try {
        Program program =
            export_program(proof.script,
                           {.target = device.backend == "cuda" ? ProgramTarget::cuda : ProgramTarget::opencl,
                            .comment = fmt::format("{}.\nExpected: {}\nActual: {}\nSeen on {}, {}, driver {}.",
                                                   finding.summary, finding.expected, finding.actual, device.name,
                                                   device.platform, device.driver_version),
                            .file_name = finding.name + ".c",
                            .reproducer = true,
                            .opencl_version = 10U * static_cast<unsigned>(std::max(proof.version, 11)),
                            .alarm_seconds = finding.kind == Finding::Kind::hang ? 5U : 20U},
                           lines);
        finding.reproducer = std::move(program.source);
        finding.build_command = std::move(program.build_command);
    } catch (const Error& error) {
        finding.notes.push_back(fmt::format("There is no C file: {}.", error.what()));
    }
}

} // namespace

std::string specification_of(const DeviceInfo& device) {
    const int version = claimed_version(device);
    return device.backend == "opencl" ? fmt::format("OpenCL {}.{}", version / 10, version % 10)
           : device.backend == "cuda" ? "the CUDA Driver API"
                                      : "Bufscope's own rules";
}

bool is_specified(const Rule& rule, const DeviceInfo& device) {
    return rule.doubt.empty() || device.backend == "host" || claimed_version(device) >= rule.plain_since;
}

Proof prove(const Model& blank, const Exhibit& exhibit, bool narrow) {
    Proof proof;
    Model model = blank;
    const std::span steps = std::span(exhibit.asked.steps).first(exhibit.deviation.step + 1);
    for (const Step& step : steps) {
        proof.script.push_back(with_expectation(step));
        proof.version = std::max(proof.version, step.version);
        model.commit(step);
    }
    if (!exhibit.deviation.bytes.empty()) {
        proof.script.pop_back();
        std::ranges::move(expectation_of_bytes(steps.back(), exhibit.deviation.bytes, narrow),
                          std::back_inserter(proof.script));
    }
    proof.failing = proof.script.size() - 1;
    std::ranges::move(model.settling(), std::back_inserter(proof.script));
    return proof;
}

void shorten(Proof& proof, Link& link, const Model& blank, Clock::time_point until) {
    Script script(proof.script.begin(), proof.script.begin() + static_cast<std::ptrdiff_t>(proof.failing) + 1);
    drop_commands(script, [&](const Script& candidate) {
        link.heed_clock();
        const Case asked = Clock::now() < until ? rehearse(blank, candidate) : Case{.obstacle = "no time"};
        if (!asked.obstacle.empty()) {
            return false;
        }
        Script whole = candidate;
        for (std::size_t i = 0; i < asked.settled; ++i) {
            if (i >= asked.own) {
                whole.push_back(asked.steps[i].command);
            } else if (asked.steps[i].forbidden() == candidate[i].expected_error.empty()) {
                return false;
            }
        }
        if (!fails_at(link, whole, asked.own - 1, asked)) {
            return false;
        }
        proof = {std::move(whole), asked.own - 1, proof.version};
        return true;
    });
}

Finding describe_fault(const Exhibit& exhibit, const DeviceInfo& device, Area area, std::size_t index) {
    const auto& [asked, deviation, fault] = exhibit;
    Finding finding{.area = area,
                    .kind = deviation.kind,
                    .name = fmt::format("{:02}-{}", index + 1, area_name(area)),
                    .summary = fault.summary,
                    .diagnosis = fault.diagnosis,
                    .rule = rule_text(*fault.rule, asked.steps[fault.culprit], device),
                    .id = fault.summary,
                    .specified = is_specified(*fault.rule, device)};
    state_outcome(finding, asked.steps[deviation.step], deviation);
    return finding;
}

Finding write_up(const Exhibit& exhibit, const Proof& proof, const DeviceInfo& device, Area area, std::size_t index) {
    Finding finding = describe_fault(exhibit, device, area, index);
    std::vector<std::string> lines{"# " + finding.summary};
    constexpr std::size_t first_line = 3; // After the version and the comment.
    for (const Command& command : proof.script) {
        lines.push_back(to_text(command));
    }
    finding.script = script_text(lines);
    finding.line = first_line + proof.failing;
    add_reproducer(finding, proof, device, first_line);
    return finding;
}

} // namespace bufscope::check
