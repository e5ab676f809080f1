#include "profile/allocation_list.hpp"

#include "core/text.hpp"
#include "profile/words.hpp"

#include <algorithm>
#include <charconv>

namespace bufscope::profile {
namespace {

/// One word of a filter. Each stack and each tensor is searched once.
class FilterWord {
public:
    FilterWord(const Profile& profile, const Process& process, std::string word) : word_(std::move(word)) {
        const StackTable& stacks = profile.stacks();
        for (Index stack = 0; stack < stacks.size(); ++stack) {
            stacks_.push_back(is_in(stacks.text(stacks[stack].place)) || is_in(stacks.text(stacks[stack].operation)) ||
                              is_in(stacks.text(stacks[stack].layer)));
        }
        for (Index tensor = 0; tensor < process.tensors.size(); ++tensor) {
            tensors_.push_back(is_in(tensor_text(process, tensor)));
        }
        std::from_chars(word_.data() + 1, word_.data() + word_.size(), named_);
        named_ = memory_name(named_) == word_ ? named_ : 0;
    }

    bool matches(Id id, const Allocation& allocation) const {
        return id == named_ || stacks_[allocation.stack] || tensors_[allocation.tensor] || kind_has_it(allocation);
    }

private:
    bool is_in(std::string_view text) const { return to_lower(text).find(word_) != std::string::npos; }
    bool kind_has_it(const Allocation& allocation) const {
        const std::string_view kind = kind_text(allocation);
        const auto [known, added] = kinds_.try_emplace(kind);
        known->second = added ? is_in(kind) : known->second;
        return known->second;
    }

    std::string word_;
    Id named_ = 0;
    std::vector<bool> stacks_, tensors_;
    mutable std::map<std::string_view, bool> kinds_;
};

/// Each one's place in the order of their keys.
template <class KeyOf>
std::vector<Index> ranks_by(std::size_t count, const KeyOf& key_of) {
    std::map<decltype(key_of(0)), std::vector<Index>> sorted;
    for (Index each = 0; each < count; ++each) {
        sorted[key_of(each)].push_back(each);
    }
    std::vector<Index> ranks(count);
    for (Index rank = 0; const auto& same : sorted) {
        for (const Index each : same.second) {
            ranks[each] = rank;
        }
        ++rank;
    }
    return ranks;
}

std::vector<Index> ranks_for(const Profile& profile, const Process& process, Column column) {
    const StackTable& stacks = profile.stacks();
    const auto by_frame = [&](Index StackTable::Stack::* member) {
        return ranks_by(stacks.size(), [&](Index stack) {
            // Line 9 comes before line 10.
            const std::string text = stacks.text(stacks[stack].*member);
            const std::uint64_t line = stacks.frame(stacks[stack].*member).line;
            return std::pair(line != 0 ? text.substr(0, text.rfind(':')) : text, line);
        });
    };
    switch (column) {
    case Column::tensor:
        return ranks_by(process.tensors.size(), [&](Index tensor) {
            return std::pair(process.names[process.tensors[tensor].type], process.tensors[tensor].shape);
        });
    case Column::place:
        return by_frame(&StackTable::Stack::place);
    case Column::operation:
        return by_frame(&StackTable::Stack::operation);
    case Column::layer:
        return by_frame(&StackTable::Stack::layer);
    default:
        return {};
    }
}

std::uint64_t sort_key(const Process& process, const Allocation& allocation, Column column,
                       const std::vector<Index>& ranks) {
    switch (column) {
    case Column::name:
    case Column::start:
        return allocation.made;
    case Column::kind:
        return allocation.level == Allocation::Level::segment ? UINT8_MAX : allocation.sort_number;
    case Column::bytes:
        return allocation.bytes;
    case Column::tensor:
        return ranks[allocation.tensor];
    case Column::lifetime:
        return allocation.released == none ? UINT64_MAX : static_cast<std::uint64_t>(process.lifetime_ns(allocation));
    default:
        return ranks[allocation.stack];
    }
}

} // namespace

AllocationList list_allocations(const Profile& profile, const AllocationQuery& query) {
    const Process& process = profile.processes()[query.process];
    std::vector<FilterWord> words;
    for (std::string& word : split(to_lower(query.filter), ' ')) {
        if (!word.empty()) {
            words.emplace_back(profile, process, std::move(word));
        }
    }
    const std::vector<Index> ranks = ranks_for(profile, process, query.order);
    AllocationList list;
    std::vector<std::pair<std::uint64_t, Index>> keyed;
    const auto keep_first = [&] {
        if (keyed.size() > AllocationList::max_rows) {
            std::ranges::nth_element(keyed, keyed.begin() + AllocationList::max_rows);
            keyed.resize(AllocationList::max_rows);
        }
    };
    const std::vector<Index> held =
        query.held_after ? process.held_after(*query.held_after, query.pool) : std::vector<Index>();
    for (std::size_t i = 0, count = query.held_after ? held.size() : process.memory.size() - 1; i < count; ++i) {
        const Index id = query.held_after ? held[i] : static_cast<Index>(i + 1);
        const Allocation& each = process.memory[id];
        if (each.pool != query.pool ||
            (!query.stacks.empty() && (each.stack >= query.stacks.size() || !query.stacks[each.stack])) ||
            !std::ranges::all_of(words, [&](const FilterWord& word) { return word.matches(id, each); })) {
            continue;
        }
        ++list.count;
        list.bytes +=
            each.level == Allocation::Level::driver || each.level == Allocation::Level::block ? each.bytes : 0;
        const std::uint64_t key = sort_key(process, each, query.order, ranks);
        keyed.emplace_back(query.descending ? ~key : key, id);
        if (keyed.size() == 4 * AllocationList::max_rows) {
            keep_first();
        }
    }
    keep_first();
    std::ranges::sort(keyed);
    for (const auto& row : keyed) {
        list.rows.push_back(row.second);
    }
    return list;
}

} // namespace bufscope::profile
