#pragma once

#include "language/schedule.hpp"
#include "log/clocks.hpp"

#include <functional>
#include <map>
#include <set>

namespace bufscope::timeline {

/// What happens before what. A job is released once all that it waits for has been, which for a gate is when it opens.
/// It then comes after those jobs, and after all that the host has waited for so far.
class Ordering {
public:
    using JobId = std::uint32_t;

    struct Queue {
        std::string name, device;
        bool out_of_order = false;
    };
    struct Job {
        std::uint32_t queue = 0;
        std::uint32_t chain = 0;
        std::uint32_t position = 0; ///< Among all jobs, in the order of their release, from 1. 0 while it is held.
        Clocks::Clock before = {};  ///< What has ended when it starts, apart from its own chain.
        std::uint32_t unreleased = 0;
        bool unchecked = false;
        std::vector<JobId> waits = {}, followers = {};
    };

    /// Comes before `add` where commands have several threads, and in the order in which their calls began. How threads
    /// order each other cannot be seen, so a call's waits count for every call that begins after it has returned.
    void begin_call(HostThread thread, const Moments& moments);
    /// Takes the next command. `made` hears of its job, if it has one, and `released` of each job that it lets go.
    void add(const Schedule& schedule, const std::function<void(JobId)>& made,
             const std::function<void(JobId)>& released);
    /// Whether all work has ended, so that nothing to come can race with it.
    bool at_rest() const { return held_ == 0 && unwaited_ == jobs_.size(); }
    /// Only at rest.
    void forget_jobs();
    /// Later work under that name is another queue's.
    void forget_queue(const std::string& name);

    const Job& job(JobId id) const { return jobs_[id]; }
    JobId job_at(std::uint32_t position) const { return by_position_[position - 1]; }
    const Queue& queue(std::uint32_t index) const { return queues_[index]; }
    /// The job of an event or a gate.
    std::optional<JobId> named(const std::string& name) const;
    bool is_named(JobId id, const std::string& name) const { return named(name) == id; }
    /// The last position of an in-order queue that comes before the job.
    std::uint32_t floor(JobId id, std::uint32_t queue) const;
    bool comes_before(JobId earlier, JobId later) const { return knows(jobs_[later].before, earlier); }
    bool host_knows(JobId id) const { return knows(host_, id); }

private:
    /// Jobs that something may have to wait for together.
    using Group = std::vector<JobId>;
    struct Uses {
        Group writes, reads;
    };
    struct Backlog {
        std::uint32_t chain = 0;
        std::optional<JobId> fence; ///< All later work waits for it: the last job, or out of order the last barrier.
        Group all;
    };
    struct Call {
        std::int64_t returned = 0;
        Group awaited = {};
    };
    /// A device, and whether the work was unchecked.
    using Side = std::pair<std::string, bool>;

    bool knows(Clocks::Clock clock, JobId id) const;
    std::uint32_t queue_of(const Schedule& schedule);
    JobId new_job(std::vector<JobId> waits);
    void release(JobId first);
    void enlist(Group& group, JobId id) const;
    void gather(Group& group, std::vector<JobId>& waits);
    std::vector<JobId> named_and_drained(const Schedule& schedule);
    void cross_sides(const Schedule& schedule);
    void add_implied(const Schedule& schedule, std::vector<JobId>& waits);
    void add_work(const Schedule& schedule, const std::function<void(JobId)>& made);
    void host_waits(JobId id);
    void call_waits(JobId id);

    std::vector<Queue> queues_;
    std::set<std::string> made_out_of_order_;
    std::map<std::tuple<std::string, std::string, bool>, std::uint32_t> queue_indexes_;

    Clocks clocks_;
    Clocks::Clock host_;
    std::vector<Job> jobs_;
    std::vector<JobId> by_position_;
    std::size_t held_ = 0;
    std::size_t unwaited_ = 0;         ///< The host has waited for all the jobs before this one.
    std::size_t waited_positions_ = 0; ///< The host has waited for all the jobs up to this position.
    std::uint32_t chains_ = 0;
    std::map<std::uint32_t, Backlog> backlogs_;
    std::map<std::string, JobId> events_;
    std::map<std::uint64_t, JobId> maps_;
    std::map<std::uint64_t, std::map<Side, Uses>> uses_;
    std::map<HostThread, Call> calls_; ///< Those that may not have returned.
    std::optional<HostThread> caller_;
    const std::function<void(JobId)>* released_ = nullptr; ///< During `add`.
};

} // namespace bufscope::timeline
