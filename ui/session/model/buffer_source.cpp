#include "session/model/buffer_source.hpp"

#include <algorithm>

namespace bufscope::ui {

void BufferSource::update(Inventory inventory, const std::vector<int>& rows) {
    inventory_ = std::move(inventory);
    for (const int row : rows) {
        written_.record(log_.entry(row));
    }
    written_.keep_only(inventory_);
    emit inventory_changed();
}

void BufferSource::retrace(const std::vector<int>& rows) {
    written_ = {};
    for (const int row : rows) {
        written_.record(log_.entry(row));
    }
}

const BufferInfo* BufferSource::buffer(std::string_view name) const {
    const auto found = std::ranges::find(inventory_.buffers, name, &BufferInfo::name);
    return found != inventory_.buffers.end() ? &*found : nullptr;
}

const DeviceInfo* BufferSource::device(std::string_view id) const {
    const auto found = std::ranges::find(catalog().devices, id, &DeviceInfo::id);
    return found != catalog().devices.end() ? &*found : nullptr;
}

} // namespace bufscope::ui
