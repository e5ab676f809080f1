// The commands for the user's kernels.
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/values.hpp"
#include "interpreter/operations.hpp"

namespace bufscope {
namespace {

void run_kernel(Call& call) {
    const Device device = call.target_device();
    const std::optional<std::string> source = call.command.option("source");
    if (!device.info().user_kernels.available) {
        refuse(ErrorCode::unsupported, "{} cannot build kernels: {}", device.id(), device.info().user_kernels.reason);
    }
    call.result.summary = fmt::format("{} on {}", call.argument(2), device.id());
    if (call.dry_run) {
        return;
    }
    if (!source) {
        refuse(ErrorCode::bad_file, "the file {} could not be read", quote(call.argument(1)));
    }
    try {
        const Kernel kernel(device, *source, call.argument(2));
        call.result.build_log = kernel.build_log();
        call.names.kernels.put(call.argument(0), kernel);
    } catch (const Error& error) {
        const std::string_view message = error.what(); // The log follows its first line.
        if (const std::size_t line_end = message.find('\n'); line_end != std::string_view::npos) {
            call.result.build_log = message.substr(line_end + 1);
        }
        throw;
    }
}

void run_launch(Call& call) {
    const Kernel kernel = call.names.kernels.at(call.argument(0));
    std::vector<KernelArgument> arguments;
    for (const std::string& text : call.arguments_from(1)) {
        arguments.push_back(parse_kernel_argument(call, text));
    }
    const Grid grid{option_numbers(call.command, "global"), option_numbers(call.command, "local")};
    call.ran(kernel.launch(arguments, grid, call.how()));
    call.result.summary = format_shape(grid.global) + " items";
}

} // namespace

KernelArgument parse_kernel_argument(const Call& call, const std::string& text) {
    const std::size_t colon = text.find(':');
    if (colon == std::string::npos || text.find('[') < colon) {
        if (text.find_first_of("0123456789+-.") == 0) {
            refuse(ErrorCode::syntax, "the value {} needs a type, as in u32:7 or f32:0.5", quote(text));
        }
        return call.range(text).part;
    }
    const Type type = Type::parse(text.substr(0, colon));
    const std::vector<std::string> lanes = split(text.substr(colon + 1), ',');
    if (lanes.size() != type.lanes) {
        refuse(ErrorCode::bad_value, "{} takes {} values, not {}", type.name(), type.lanes, lanes.size());
    }
    return {type, parse_values(type, lanes)};
}

Handlers kernel_handlers() {
    return {{"kernel", run_kernel}, {"launch", run_launch}};
}

} // namespace bufscope
