#pragma once

#include "client/call_page.hpp"
#include "client/call_trace.hpp"
#include "client/messages.hpp"

#include <map>
#include <memory>

namespace bufscope {

/// Where a worker stood when it ended.
struct LastCall {
    NamedCall call;            ///< The call that was under way, else the latest. Empty if it made none.
    std::string status;        ///< If it had returned.
    std::size_t under_way = 0; ///< How many calls were, on all threads.
    /// The last call that queued work which no wait has seen end, unless the call under way is itself to blame.
    NamedCall unfinished;

    /// To follow the words that say how the worker ended.
    std::string clause() const;
};

/// The client's side of one worker's call page. A driver may scribble on the page, so nothing in it is trusted.
class CallReader {
public:
    /// `trace` may be null. Throws `crashed` if there is no memory for the page.
    explicit CallReader(std::shared_ptr<CallTrace> trace);
    ~CallReader();
    CallReader(const CallReader&) = delete;
    CallReader& operator=(const CallReader&) = delete;

    int descriptor() const { return descriptor_; }
    void set_process(int id) { process_ = id; }
    /// The words that the trace gives for a request's calls. This alone may be called from any thread.
    void name_request(std::uint64_t request, const std::string& command);

    /// Moves what is new to the trace, and gives the requests that have begun a call.
    std::vector<std::uint64_t> read();
    void note(std::string text, bool is_loss = false, std::string command = {});
    /// At the end of a request. With `say`, notes how many calls were not listed since the last one ended.
    void note_unlisted(std::uint64_t request, bool say);
    /// Once the worker is dead. Only the first time gives an answer.
    LastCall finish();

    /// For a relay, instead of `read`: takes what is new off the page. `last` is for once the worker is dead.
    CallPageDelta take_delta(bool last);
    /// For a remote worker's client: puts that on this page.
    void mirror(const CallPageDelta& delta);

private:
    struct Latest {
        std::uint64_t request = 0;
        DriverCall call;
        TraceEntry entry;
        std::uint64_t number = 0; ///< Among the listed calls, from 1.
    };

    void copy_out(void* target, std::size_t bytes);
    std::string command_of(std::uint64_t request);
    void add(TraceEntry& entry);
    void begin(Latest& latest, DriverCall call, const CallPage::Record& record);
    void end(Latest& latest, TraceEntry::State state);
    void returned(Latest& latest, const CallOutcome& outcome, std::int64_t ns);

    std::shared_ptr<CallTrace> trace_;
    int descriptor_ = -1;
    int process_ = 0;
    CallPage* page_ = nullptr;
    std::uint64_t read_bytes_ = 0, listed_ = 0, unlisted_ = 0;
    bool finished_ = false;
    bool has_slots_ = true;                       ///< A lost link takes them with it.
    std::optional<std::uint64_t> clock_shift_ns_; ///< From a remote worker's clock to this one, modulo 2^64.
    std::map<unsigned, Latest> latest_;           ///< Each thread's latest listed call.
    DriverCall queued_; ///< The latest listed call that queued work, until a wait has seen that end.
    std::uint64_t queued_number_ = 0;
    std::mutex mutex_;
    std::map<std::uint64_t, std::string> commands_;
};

} // namespace bufscope
