// What has a name. Buffers, queues, events and kernels each have names of their own.
#pragma once

#include "core/array_stream.hpp"
#include "language/result.hpp"

#include <bufscope/operations.hpp>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <set>

namespace bufscope {

[[noreturn]] void refuse_name(std::string_view noun, const std::string& name, const std::vector<std::string>& known,
                              bool was_freed);
[[noreturn]] void refuse_taken(std::string_view noun, const std::string& name);

/// Safe from any thread. Entries are released outside its lock, since releasing calls the driver.
template <class Entry>
class NameTable {
public:
    explicit NameTable(std::string_view noun) : noun_(noun) {}

    std::optional<Entry> find(const std::string& name) const {
        const std::scoped_lock lock(mutex_);
        const auto found = slots_.find(name);
        return found == slots_.end() ? std::nullopt : std::optional(found->second.second);
    }

    /// Throws `no-such-name`.
    Entry at(const std::string& name) const {
        if (std::optional<Entry> entry = find(name)) {
            return std::move(*entry);
        }
        std::vector<std::string> known;
        for (const auto& item : all()) {
            known.push_back(item.first);
        }
        const std::scoped_lock lock(mutex_);
        refuse_name(noun_, name, known, std::ranges::count(freed_, name) != 0);
    }

    void require_unused(const std::string& name) const {
        if (find(name)) {
            refuse_taken(noun_, name);
        }
    }

    /// Adds it, or replaces it in its place.
    void put(const std::string& name, Entry entry) {
        const std::scoped_lock lock(mutex_);
        const auto [slot, added] = slots_.try_emplace(name, ++serial_, entry);
        std::swap(slot->second.second, entry);
    }

    void erase(const std::string& name) {
        typename Slots::node_type node;
        const std::scoped_lock lock(mutex_);
        node = slots_.extract(name);
        freed_[serial_++ % freed_.size()] = name;
    }

    /// In the order of their creation.
    std::vector<std::pair<std::string, Entry>> all() const {
        const std::scoped_lock lock(mutex_);
        std::map<std::uint64_t, std::pair<std::string, Entry>> ordered;
        for (const auto& [name, slot] : slots_) {
            ordered.try_emplace(slot.first, name, slot.second);
        }
        std::vector<std::pair<std::string, Entry>> list;
        list.reserve(ordered.size());
        for (auto& item : ordered) {
            list.push_back(std::move(item.second));
        }
        return list;
    }

private:
    using Slots = std::map<std::string, std::pair<std::uint64_t, Entry>>;

    std::string_view noun_;
    mutable std::mutex mutex_;
    Slots slots_;
    std::uint64_t serial_ = 0;
    std::array<std::string, 64> freed_; ///< Some recent ones, for a better message.
};

class UncheckedWork;
struct UncheckedEvent;
struct UncheckedMapping;

struct NamedBuffer {
    AnyBuffer buffer;
    BufferInfo::Role role = BufferInfo::Role::buffer;
    std::string parent = {};
    std::shared_ptr<Mapping> mapping = nullptr;
    std::shared_ptr<const ArrayInfo> loaded = nullptr; ///< What its file said of it.
    std::shared_ptr<UncheckedMapping> unchecked_mapping = nullptr;
};

struct NamedEvent {
    Event event;
    std::optional<Gate> gate = std::nullopt;
    std::shared_ptr<UncheckedEvent> unchecked = nullptr; ///< If set, `event` only stands in for it.
};

struct Names {
    struct Defaults {
        std::string device;
        Route via = Route::automatic;
    };

    Defaults defaults() const;
    void set_defaults(Defaults chosen);
    /// Marks a name as read by a view's query, for as long as the result lives.
    std::shared_ptr<void> mark_queried(const std::string& name);
    /// A query ends at its next step once its buffer has lost its name. Only then is the memory free for another.
    void await_queries(const std::string& name);

    NameTable<Kernel> kernels{"kernel"};
    NameTable<Queue> queues{"queue"};
    NameTable<NamedBuffer> buffers{"buffer"};
    NameTable<NamedEvent> events{"event"};    ///< Destroyed first, so that no gate holds up an unmap.
    std::vector<Queue> freed_queues;          ///< Those that still had work, which a plain `wait` covers too.
    std::shared_ptr<UncheckedWork> unchecked; ///< Made on first use.
    std::once_flag unchecked_made;

private:
    mutable std::mutex mutex_;
    Defaults defaults_;
    std::multiset<std::string> queried_;
    std::condition_variable query_ended_;
};

BufferInfo describe_buffer(const std::string& name, const NamedBuffer& named);

} // namespace bufscope
