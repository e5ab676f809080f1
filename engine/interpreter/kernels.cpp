// The commands for the user's kernels.
#include "core/build_options.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "interpreter/kernel_arguments.hpp"
#include "interpreter/repeat.hpp"

namespace bufscope {
namespace {

void run_kernel(Call& call, const op::Kernel& op) {
    const Device device = call.target_device();
    call.result.summary = fmt::format("{} on {}", op.entry, device.id());
    if (call.dry_run) {
        return;
    }
    if (!op.source) {
        refuse(ErrorCode::bad_file, "the file {} could not be read", quote(op.file));
    }
    try {
        const Kernel kernel(device, *op.source, op.entry, without_relative_folders(op.options));
        call.result.build_log = kernel.build_log();
        call.result.emulated = kernel.emulated();
        call.names.kernels.put(op.name, kernel);
    } catch (const Error& error) {
        const std::string_view message = error.what(); // The log follows its first line.
        if (const std::size_t line_end = message.find('\n'); line_end != std::string_view::npos) {
            call.result.build_log = message.substr(line_end + 1);
        }
        throw;
    }
}

void run_launch(Call& call, const op::Launch& op) {
    const Kernel kernel = call.names.kernels.at(op.kernel);
    const std::vector<KernelArgument> arguments =
        kernel_arguments(call, op, kernel.entry(), kernel.parameters(), kernel.language());
    call.result.schedule.is_launch = true;
    call.result.emulated = kernel.emulated();
    call.ran(kernel.launch(arguments, op.grid, call.how(), kernel_constants(call, op)));
    call.result.summary = threads_text(op.grid.global);
    if (op.repeat && !call.dry_run) {
        repeat_launch(call, kernel, arguments, op);
    }
}

} // namespace

Handlers kernel_handlers() {
    return handler_table(run_kernel, run_launch);
}

} // namespace bufscope
