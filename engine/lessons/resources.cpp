#include "lessons/resources.hpp"

#include <algorithm>
#include <array>

namespace bufscope::lessons {

bool has_name(const Inventory& inventory, const std::string& name) {
    return std::ranges::count(inventory.buffers, name, &BufferInfo::name) > 0 ||
           std::ranges::any_of(
               std::array{&inventory.queues, &inventory.events, &inventory.gates, &inventory.kernels},
               [&](const auto* list) { return std::ranges::count(*list, name, &Inventory::Named::name) > 0; });
}

void LessonResources::record(const Op& op, const Result& result) {
    if (!result.ok() || op.command.expected_error) {
        return;
    }
    for (const Effects::Mention& mention : op.effects.mentions) {
        if (mention.use == Use::makes) {
            allocations_[mention.range.name].reset();
        } else if (mention.use == Use::ends) {
            allocations_.erase(mention.range.name);
        }
    }
    if (result.buffer) {
        allocations_[result.buffer->name] = result.buffer->allocation;
    }
}

void LessonResources::take_over(const LessonResources& other) {
    allocations_.insert(other.allocations_.begin(), other.allocations_.end());
}

bool LessonResources::owns(const std::string& name, const Inventory& inventory) const {
    const auto made = allocations_.find(name);
    const auto buffer = std::ranges::find(inventory.buffers, name, &BufferInfo::name);
    return made != allocations_.end() &&
           (buffer != inventory.buffers.end() ? made->second == buffer->allocation
                                              : !made->second && has_name(inventory, name));
}

std::vector<Command> LessonResources::cleanup(const Inventory& inventory) const {
    std::vector<Command> commands;
    const auto add = [&](const char* op, const std::vector<Inventory::Named>& list, std::string_view state = {}) {
        for (const Inventory::Named& named : list) {
            if (owns(named.name, inventory) && (state.empty() || named.state == state)) {
                commands.push_back({op, {named.name}});
            }
        }
    };
    add("open", inventory.gates, "closed");
    add("wait", inventory.events, "pending");
    for (const bool mappings : {true, false}) {
        for (const BufferInfo& buffer : inventory.buffers) {
            if (owns(buffer.name, inventory) && mappings == (buffer.role == BufferInfo::Role::mapping)) {
                commands.push_back({mappings ? "unmap" : "free", {buffer.name}});
            }
        }
    }
    for (const auto* list : {&inventory.queues, &inventory.events, &inventory.gates, &inventory.kernels}) {
        add("free", *list);
    }
    return commands;
}

} // namespace bufscope::lessons
