#include "memory/registry.hpp"

#include "backends/backends.hpp"
#include "core/catalog.hpp"
#include "core/text.hpp"
#include "core/trace.hpp"
#include "memory/scheduler.hpp"

#include <algorithm>

namespace bufscope {
namespace detail {
namespace {

struct Registry {
    std::recursive_mutex opening; ///< Held while a driver is asked, which can take long. It guards `catalog`.
    std::optional<Catalog> catalog;
    std::mutex mutex;
    std::map<std::string, DeviceState> devices;
    std::atomic<DeviceState*> default_device = nullptr, gpu = nullptr;
};

/// Never destroyed: drivers shut down at exit in an order of their own.
Registry& registry() {
    static Registry& instance = *new Registry;
    return instance;
}

DeviceState* find_open(const std::string& id) {
    const std::scoped_lock lock(registry().mutex);
    const auto found = registry().devices.find(id);
    return found == registry().devices.end() ? nullptr : &found->second;
}

Device open_device(const DeviceInfo& info) {
    if (!api_of(info).has_driver) {
        return Device::host();
    }
    const std::scoped_lock lock(registry().opening);
    if (DeviceState* state = find_open(info.id)) {
        return Inside::device(*state);
    }
    const std::vector<DeviceInfo>& all = catalog().devices;
    const auto twins_before = std::count_if(all.begin(), std::ranges::find(all, info.id, &DeviceInfo::id),
                                            [&](const DeviceInfo& other) { return same_device(other, info); });
    return enrol_device(backend::backend_of(api_of(info)).open(info, twins_before));
}

} // namespace

void SideQueue::run(backend::Device& device, const std::function<void(backend::Queue&)>& work) {
    if (device.context == nullptr) {
        work(*device.make_queue(Order::in)); // The host's queues have no state to share.
        return;
    }
    const std::scoped_lock lock(mutex_);
    if (!queue_) {
        queue_ = device.make_queue(Order::in);
    }
    queue_->begin({}, false, false);
    run_or_drain(*queue_, work);
    queue_->finish();
}

DeviceState::DeviceState(std::shared_ptr<backend::Device> opened)
    : driver(std::move(opened)), is_host(driver->context == nullptr),
      default_queue(std::make_shared<QueueState>(*this, Order::in)) {}

DeviceState& host_state() {
    static DeviceState& state = Inside::of(enrol_device(backend::host::open(backend::host::describe())));
    return state;
}

void adopt_catalog(Catalog given) {
    const std::scoped_lock lock(registry().opening);
    registry().catalog = std::move(given);
}

Device enrol_device(const std::shared_ptr<backend::Device>& driver) {
    const std::scoped_lock lock(registry().mutex);
    return Inside::device(registry().devices.try_emplace(driver->info.id, driver).first->second);
}

std::shared_ptr<backend::Device> find_context(void* context) {
    for (const Device& device : open_devices()) {
        if (device.native_context() == context) {
            return Inside::of(device).driver;
        }
    }
    return nullptr;
}

std::vector<Device> open_devices() {
    const std::scoped_lock lock(registry().mutex);
    std::vector<Device> list;
    list.reserve(registry().devices.size());
    for (auto& [id, state] : registry().devices) {
        list.push_back(Inside::device(state));
    }
    return list;
}

} // namespace detail

const Catalog& catalog() {
    const std::scoped_lock lock(detail::registry().opening);
    std::optional<Catalog>& known = detail::registry().catalog;
    if (!known) {
        known.emplace();
        for (const ApiInfo* api : apis::all()) {
            append(*known, backend::backend_of(*api).discover());
        }
        assign_ids(*known);
    }
    return *known;
}

Device Device::find(std::string_view spelling) {
    const std::string lower = to_lower(spelling);
    if (detail::DeviceState* state = detail::find_open(lower)) {
        return Device(state);
    }
    if (lower == "default" || lower == "gpu") {
        return lower == "gpu" ? gpu() : get_default();
    }
    return names_host(lower) ? host() : detail::open_device(find_device(catalog(), spelling));
}

Device Device::host() {
    return Device(&detail::host_state());
}

Device Device::gpu() {
    detail::DeviceState* chosen = detail::registry().gpu;
    return chosen != nullptr ? Device(chosen) : detail::open_device(find_device(catalog(), "gpu"));
}

Device Device::get_default() {
    detail::DeviceState* chosen = detail::registry().default_device;
    if (chosen == nullptr && std::getenv("BUFSCOPE_DEVICE") == nullptr) {
        chosen = detail::registry().gpu;
    }
    return chosen != nullptr ? Device(chosen) : detail::open_device(starting_device(catalog(), ""));
}

void Device::set_gpu(const Device& device) {
    detail::registry().gpu = device.state_;
}

void Device::set_default(const Device& device) {
    detail::registry().default_device = device.state_;
}

const DeviceInfo& Device::info() const {
    return state_->info();
}

std::optional<std::uint64_t> Device::free_bytes() const {
    return state_->driver->free_bytes();
}

std::uint64_t Device::allocated_bytes() const {
    return state_->allocated_bytes;
}

void* Device::native_context() const {
    return state_->driver->context;
}

} // namespace bufscope
