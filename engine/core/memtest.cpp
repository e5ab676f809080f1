#include "core/memtest.hpp"

#include "apis/api.hpp"

#include <array>

namespace bufscope {

std::string_view to_string(MemtestFinding::Cause cause) {
    constexpr std::array names{"aliased-addresses", "stuck-bit", "intermittent", "fading", "bus",
                               "transient",         "unknown"};
    return names.at(static_cast<std::size_t>(cause));
}

MemtestEcc ecc_since(const MemtestEcc& start, MemtestEcc now) {
    for (const auto counter : {&MemtestEcc::corrected, &MemtestEcc::uncorrected}) {
        // One that has gone down was reset meanwhile.
        const bool known = start.*counter && now.*counter >= start.*counter;
        now.*counter = known ? std::optional(*(now.*counter) - *(start.*counter)) : std::nullopt;
    }
    return now;
}

void MemtestUpdate::set_device(const DeviceInfo& info) {
    device = info.id;
    device_name = info.name;
    driver_version = info.driver_version;
    pci_address = info.pci_address;
    uuid = info.uuid;
}

void MemtestUpdate::end_with(const Error& error) {
    if (error.code() == ErrorCode::cancelled) {
        state = state == State::running ? State::cancelled : state;
        return;
    }
    state = State::failed;
    failure = error.code();
    notes.emplace_back(error.what());
    const ApiInfo& api = api_of(device);
    if (!error.native().empty() && error.native() == api.uncorrectable_status && ecc.uncorrected.value_or(0) == 0) {
        ecc = {true, ecc.corrected, 1, "the " + std::string(api.title) + " driver"};
    }
}

bool has_faults(const MemtestUpdate& result) {
    return result.errors != 0 || result.ecc.corrected > 0U || result.ecc.uncorrected > 0U;
}

MemtestVerdict verdict_of(const MemtestUpdate& result) {
    using enum MemtestUpdate::State;
    // An uncorrectable error takes the driver's context or process with it, which is not the driver's fault.
    if ((result.failure == ErrorCode::crashed || result.failure == ErrorCode::timed_out) &&
        result.ecc.uncorrected.value_or(0) == 0) {
        return MemtestVerdict::crashed;
    }
    if (has_faults(result)) {
        return MemtestVerdict::faulty;
    }
    const bool done = result.state == complete || (result.state == cancelled && result.endless && result.passes != 0);
    return done ? MemtestVerdict::passed : MemtestVerdict::incomplete;
}

} // namespace bufscope
