// An OpenCL or CUDA program's `main`, and what becomes of `expect-error` in it.
#include "core/errors.hpp"
#include "core/text.hpp"
#include "export/c/writer.hpp"
#include "export/targets.hpp"

namespace bufscope::code {
namespace {

/// Whether the expected error comes of running the command, and not of Bufscope's rules.
bool fails_by_running(const Command& command) {
    const std::string &expected = command.expected_error, &op = command.op;
    if (expected == "mismatch" && op.starts_with("expect-")) {
        refuse(ErrorCode::unsupported, "a program cannot expect {} to be wrong: expect what is right instead", op);
    }
    return (expects_driver_error(command) && (command.unchecked || op == "wait" || op == "open" || op == "unmap")) ||
           (expected == "mismatch" && op == "expect") ||
           (expected == "out-of-range" && !command.unchecked && (op == "launch" || op == "wait"));
}

void write_command(Writer& writer, const Step& step) {
    static const Handlers handlers = [] {
        Handlers all = buffer_writers();
        all.merge(operation_writers());
        all.merge(kernel_writers());
        return all;
    }();
    if (step.refused) {
        writer.out.note("Bufscope refuses this, so no call is made.");
        return;
    }
    Command command = step.command;
    if (!command.expected_error.empty() && !fails_by_running(command)) {
        refuse_unchecked_error(command);
    }
    if (command.op == "free" && !step.releases.empty()) {
        refuse(ErrorCode::unsupported,
               "freeing a closed gate cancels the work behind it: open it first, or export to cpp");
    }
    // Only the driver that mapped it can unmap it.
    command.unchecked =
        command.unchecked || (command.op == "unmap" && writer.outline.buffer(command.arguments.at(0))->root->unchecked);
    if (command.unchecked && write_unchecked(writer, command)) {
        return;
    }
    command.unchecked = command.unchecked && (command.op == "queue" || command.op == "wait");
    if (expects_driver_error(command) && command.op != "queue" && command.op != "wait" && command.op != "open") {
        refuse(ErrorCode::unsupported, "this {} makes no driver call that could give {}", command.op,
               quote(command.expected_error));
    }
    if (!handlers.contains(command.op)) {
        refuse(ErrorCode::unsupported, "{} has no counterpart in a program of its own: export to cpp", command.op);
    }
    handlers.at(command.op)(writer, command);
}

bool uses_the_driver(std::string_view body) {
    bool uses = false;
    for_each_identifier(body, [&](std::string_view word) {
        uses = uses || word == "CHECK" || word == "status" || word == "build_kernel" || word == "closed_gate";
    });
    return uses;
}

} // namespace

std::string c_main(const Script& script, const ProgramOptions& options) {
    Listing out;
    const std::unique_ptr<Api> api =
        options.target == ProgramTarget::cuda ? cuda_api(out) : opencl_api(out, options.opencl_version);
    Writer writer(out, *api, script, options.reproducer);
    script.write_each(out, [&](const Step& step) {
        writer.step = &step;
        write_command(writer, step);
        writer.ordering.write_releases();
    });
    const bool has_device = uses_the_driver(out.body());
    if (options.reproducer && !has_device) {
        throw ProgramError({ErrorCode::unsupported,
                            "no line calls a driver, so a reproducer would test nothing. If the "
                            "script starts with 'use host', remove that line"},
                           script.steps.empty() ? 0 : script.steps.front().line);
    }
    out.begin(options.reproducer ? "" : "The work ends, and all is released.");
    writer.ordering.open_remaining_gates();
    writer.judge_overruns({}, false);
    if (options.reproducer) {
        out.use_unused();
        out.statement("printf(\"PASS\\n\");\nleave(0);");
    } else {
        writer.ordering.release_all();
        writer.unjudged.clear();
        writer.kernels.clear();
        writer.objects.clear();
        writer.ordering.write_releases();
        writer.ordering.release_queues();
        if (has_device) {
            out.statement(api->closing());
        }
        out.use_unused();
        script.write_failures(out);
        out.statement("return 0;");
    }
    std::string opening;
    if (options.reproducer) {
        opening += laid_out(fmt::format("signal(SIGALRM, on_alarm);\nalarm({});", options.alarm_seconds), 4);
    }
    if (has_device) {
        opening += laid_out(join(api->opening(), "\n"), 4);
    }
    return fmt::format("{}int main({}) {{\n{}{}{}}}\n", out.globals(), has_device ? "int argc, char **argv" : "void",
                       opening, opening.empty() ? "" : "\n", out.body());
}

} // namespace bufscope::code
