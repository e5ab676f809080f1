#pragma once

#include "capture/live_files.hpp"

#include <filesystem>
#include <memory>

namespace bufscope::capture {

/// The files of live.hpp, for the collector and for whoever gives orders. `folder` is the collector's.
class ControlFolder {
public:
    /// Both throw `bad-file`.
    static ControlFolder make(const std::filesystem::path& folder, const Subject& subject, bool may_stop);
    explicit ControlFolder(const std::filesystem::path& folder);

    const Subject& subject() const { return subject_; }
    ControlPage& page() const { return *page_; }
    bool has_collector() const;

    /// Processes carry orders out only while someone attends. That ends with `leave`, or with this process.
    void attend();
    void leave() { attendance_ = Descriptor(); }
    void give(Order order);
    Order latest_order() const;

    /// The ids of the processes that are stopped, in rising order.
    std::vector<std::uint64_t> stopped_processes() const;
    /// Empty if it has gone on meanwhile.
    std::optional<Stop> stop_of(std::uint64_t process) const;

private:
    std::filesystem::path live_;
    Subject subject_;
    std::shared_ptr<ControlPage> page_;
    Descriptor attendance_;
};

/// Where a stopped process takes a worker's client.
std::string socket_of(const std::filesystem::path& folder, const Stop& stop);

/// Reads "nan", a launch's number or a kernel's name. Throws `bad-value`.
Order parse_order(std::string_view text);

} // namespace bufscope::capture
