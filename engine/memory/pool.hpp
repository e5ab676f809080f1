#pragma once

#include "memory/state.hpp"

#include <condition_variable>

namespace bufscope::detail {

/// Lends an `Item(device)`, which is costly to make, and keeps it for the next caller once it is let go. At most
/// `Item::most` exist, on all devices together: a further caller takes an idle one's place, or waits for one.
template <class Item>
std::shared_ptr<Item> lease(DeviceState& device) {
    struct Pool {
        std::mutex mutex;
        std::condition_variable returned;
        std::multimap<DeviceState*, std::unique_ptr<Item>> idle;
        std::size_t lent = 0;
    };
    static Pool* const pool = new Pool; // Never destroyed, since drivers may be gone before static objects are.
    std::unique_lock lock(pool->mutex);
    pool->returned.wait(lock, [] { return pool->lent < Item::most; });
    auto node = pool->idle.extract(&device);
    if (++pool->lent + pool->idle.size() > Item::most) {
        pool->idle.erase(pool->idle.begin());
    }
    lock.unlock();
    const auto give_back = [owner = &device](std::unique_ptr<Item>* slot) {
        const std::unique_ptr<std::unique_ptr<Item>> owned(slot);
        const std::scoped_lock held(pool->mutex);
        if (*slot) {
            pool->idle.emplace(owner, std::move(*slot));
        }
        --pool->lent;
        pool->returned.notify_one();
    };
    const std::shared_ptr<std::unique_ptr<Item>> slot(new std::unique_ptr<Item>, give_back);
    *slot = node ? std::move(node.mapped()) : std::make_unique<Item>(device);
    return {slot, slot->get()};
}

} // namespace bufscope::detail
