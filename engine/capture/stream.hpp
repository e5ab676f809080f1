#pragma once

#include "capture/file.hpp"
#include "capture/ring.hpp"
#include "capture/stack_writer.hpp"

namespace bufscope::capture {

/// One process's events, on their way from its ring to the file.
class Stream {
public:
    /// Takes over the ring's file. Throws `bad-file` if it cannot be mapped.
    Stream(const std::filesystem::path& path, std::size_t number, FileWriter& file, Symbols& symbols);
    ~Stream();
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;

    std::uint64_t process() const { return ring_->process; }
    bool is_alive() const;
    /// Returns how many bytes there were.
    std::uint64_t drain();
    void flush();
    /// Drains it for the last time.
    void finish(std::uint64_t signal);
    /// No call has waited before this time, since the program was stopped on purpose.
    void excuse_until(std::uint64_t ns) { excused_ns_ = ns; }
    /// The calls that its threads are in.
    std::vector<ProcessEnd::InFlight> in_flight() const;
    std::string name(Id id) const { return id - 1 < names_.size() ? names_[id - 1] : "a call"; }

private:
    void add(std::string_view record, std::string_view whole);

    std::size_t number_;
    FileWriter& file_;
    Symbols& symbols_;
    StackWriter stacks_;
    int descriptor_ = -1;
    Ring* ring_ = nullptr;
    std::uint64_t excused_ns_ = 0;
    std::string incoming_, chunk_;
    std::vector<std::string> names_;
};

} // namespace bufscope::capture
