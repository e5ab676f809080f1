#include "output.hpp"

#include "cli.hpp"

#include <fmt/core.h>

namespace bufscope::cli {

std::string json_text(const Json& json, int indent) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json device_json(const DeviceInfo& device) {
    Json kinds = Json::array(), details = Json::array(), abilities;
    for (const KindInfo& kind : device.kinds) {
        if (kind.available) {
            kinds.push_back(to_string(kind.kind));
        }
        details.push_back(
            {{"kind", to_string(kind.kind)}, {"available", kind.available}, {"explanation", kind.explanation}});
    }
    for (const auto& [name, ability] : {std::pair{"user_kernels", device.user_kernels},
                                        {"out_of_order_queues", device.out_of_order_queues},
                                        {"device_clock", device.device_clock},
                                        {"attach", device.attach}}) {
        abilities[name] = {{"available", ability.available}, {"reason", ability.reason}};
    }
    const auto known = [](const auto& value) {
        return value == std::remove_cvref_t<decltype(value)>{} ? Json() : Json(value);
    };
    return {{"id", device.id},
            {"backend", device.backend},
            {"platform", device.platform},
            {"name", device.name},
            {"memory_bytes", device.memory_bytes},
            {"max_alloc_bytes", device.max_alloc_bytes},
            {"free_bytes", or_null(device.free_bytes)},
            {"kinds", kinds},
            {"api_version", known(device.api_version)},
            {"driver_version", device.driver_version},
            {"pci_address", known(device.pci_address)},
            {"gpu", device.gpu},
            {"unified_memory", device.unified_memory},
            {"little_endian", device.little_endian},
            {"alignment_bytes", device.alignment_bytes},
            {"sub_alignment_bytes", device.sub_alignment_bytes},
            {"cache_bytes", known(device.cache_bytes)},
            {"cache_line_bytes", known(device.cache_line_bytes)},
            {"extensions", device.extensions},
            {"kind_details", details},
            {"abilities", abilities}};
}

int complain(const Failure& failure, std::string_view where) {
    std::fflush(stdout);
    fmt::print(stderr, "{}{} [{}]\n", where.empty() ? "bufscope-cli: " : where, failure.message,
               to_string(failure.code));
    return failure.code == ErrorCode::crashed || failure.code == ErrorCode::timed_out ? 3 : failure.finding ? 1 : 2;
}

} // namespace bufscope::cli
