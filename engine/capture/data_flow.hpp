// Follows what each allocation holds, to find leaks, reads of bytes that nothing wrote, and wasted work.
#pragma once

#include "capture/findings.hpp"

namespace bufscope::capture {

class DataFlow {
public:
    DataFlow(const Objects& objects, FindingSet& findings) : objects_(objects), findings_(findings) {}

    void add(const Memory& memory);
    void add(const Release& release);
    void add(const Work& work);
    void add(const Escape& escape);
    void add(const Tensor& /*tensor*/) { has_framework_ = true; }
    void add(const Ended& ended);
    void add(const ProcessEnd& end);

    /// While work is held behind a gate, or calls are hidden, the events do not tell what ran before what.
    bool order_is_known = true;

private:
    /// Bytes that are known to be the same as the host had, because of a write or a read that nothing has overwritten.
    struct Transferred {
        std::uint64_t end = 0, hash = 0, host_address = 0;
        Call call;
        Id work = 0;
        bool is_write = false;
        bool used = false; ///< Something has read what the write wrote.
    };
    struct Allocation {
        std::map<std::uint64_t, std::uint64_t> written; ///< Start to end. No two meet.
        std::map<std::uint64_t, Transferred> transfers; ///< By start. No two overlap.
        bool used = false, followed = true;
    };
    struct Site {
        std::uint64_t released = 0, reuses = 0, bytes = 0, time_ns = 0;
    };

    void read(const Work& work, const Work::Use& use, Allocation& allocation, const Footprint& bytes);
    void write(const Work& work, const Work::Use& use, Allocation& allocation, const Footprint& bytes);
    void check_repeat(const Transferred& earlier, const Transferred& now, std::uint64_t bytes);
    void check_pageable(const Work& work);
    void report_unused(const Transferred& transfer, std::uint64_t start, const char* fate);
    void report_leak(const Memory& memory);
    void retire(const Memory& memory, const Allocation& allocation);

    const Objects& objects_;
    FindingSet& findings_;
    std::map<Id, Allocation> allocations_;
    std::map<std::pair<Id, std::uint64_t>, Site> sites_; ///< By stack and size.
    std::multimap<std::uint64_t, std::uint64_t> mapped_; ///< The host addresses of maps, and their ends.
    /// Reads whose hash comes with their end: the allocation, the start, and what was there before.
    std::map<Id, std::tuple<Id, std::uint64_t, Transferred>> awaiting_hash_;
    /// A framework keeps its own and its libraries' memory to the end, and its tensors are judged by `Holdings`.
    bool has_framework_ = false;
};

/// "a buffer of 4 KiB"
std::string memory_text(const Memory& memory);

} // namespace bufscope::capture
