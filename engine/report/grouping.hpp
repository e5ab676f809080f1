#pragma once

#include <map>
#include <type_traits>
#include <vector>

namespace bufscope::report {

/// Gathers the items that have the same key. Groups and their items keep the order of first appearance.
template <class Item, class KeyOf>
std::vector<std::vector<Item>> group_by(std::vector<Item> items, KeyOf key_of) {
    std::map<std::invoke_result_t<KeyOf, const Item&>, std::size_t> places;
    std::vector<std::vector<Item>> groups;
    for (Item& item : items) {
        const std::size_t place = places.emplace(key_of(item), groups.size()).first->second;
        groups.resize(places.size());
        groups[place].push_back(std::move(item));
    }
    return groups;
}

} // namespace bufscope::report
