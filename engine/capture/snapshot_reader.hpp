// Reads what PyTorch's memory snapshot holds: the allocator's last state, and for each device a trace of what led to
// it.
#pragma once

#include "capture/file.hpp"
#include "files/pickle.hpp"

#include <set>
#include <unordered_map>

namespace bufscope::capture {

/// Writes the events of a capture with one process.
class EventWriter {
public:
    explicit EventWriter(FileWriter& file) : file_(file) {}

    /// Gives the number of what the event makes.
    template <class T>
    Id emit(const T& event) {
        constexpr std::size_t chunk_bytes = 1 << 20;
        chunk_ += encoder_.record(event);
        if (chunk_.size() >= chunk_bytes || std::is_same_v<T, ProcessEnd>) {
            file_.add(Chunk::events, 0, std::exchange(chunk_, {}));
        }
        return ++counts_[tag_of<T>];
    }

private:
    FileWriter& file_;
    Encoder encoder_;
    std::string chunk_;
    std::array<Id, std::variant_size_v<Event>> counts_{};
};

/// All of it throws `bad-file` or `too-large`.
class SnapshotReader {
public:
    static constexpr std::uint64_t max_devices = 256, max_stacks = 4'000'000;

    struct Entry {
        /// `cached` is a block of the last state that is free. Its other blocks are `alloc`.
        enum class Action : std::uint64_t { other, alloc, free, segment_alloc, segment_free, map, unmap, oom, cached };

        Action action = Action::other;
        std::uint64_t address = 0; ///< For `oom`, the bytes that the device had free.
        std::uint64_t bytes = 0;   ///< Of a block, those that were asked for.
        std::uint64_t rounded_bytes = 0;
        std::uint64_t time_us = 0; ///< 0 if it is not known.
        Id stack = 0;
    };

    /// A list of entries, which wait in a file.
    class Entries {
    public:
        Entries(SnapshotReader& reader, const files::Pickled& list) : reader_(&reader), rest_(list.items()) {}
        std::optional<Entry> next();

    private:
        SnapshotReader* reader_;
        std::span<const files::Pickled> rest_;
        std::uint64_t done_ = 0; ///< Of the first item's entries.
        std::vector<Entry> ready_;
        std::size_t given_ = 0;
    };

    /// Frames and stacks go to `events` as they come. `spill` names a file for the entries.
    SnapshotReader(const std::filesystem::path& path, const std::filesystem::path& spill, EventWriter& events,
                   const std::stop_token& stop);

    std::size_t traces() const { return root_["device_traces"].items().size(); }
    Entries trace(std::size_t device) { return {*this, root_["device_traces"].items()[device]}; }
    /// Gives each segment of the last state as the entry that would make it, and then its blocks that are in use.
    void for_each_held(const std::function<void(std::uint64_t device, const Entry& entry)>& visit);

private:
    Entry entry_of(const files::Pickled& dict);
    Id stack_of(const files::Pickled& frames);
    /// 0 for one that is left out.
    Id frame_of(const files::Pickled& dict);
    template <class T>
    Id emit_once(const T& event);

    EventWriter& events_;
    std::fstream spill_;
    std::unordered_map<std::string, Id> emitted_; ///< Frames and stacks, by their records.
    files::Pickled root_;
};

} // namespace bufscope::capture
