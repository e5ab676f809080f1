// The spelling of each driver call. It decides nothing: every function writes the call with the numbers it is given.
#pragma once

#include "export/listing.hpp"
#include "export/program.hpp"
#include "model/outline.hpp"

namespace bufscope::code {

/// An address as the program spells it.
struct Place {
    /// `object` is a cl_mem, and `pointer` a CUdeviceptr or shared virtual memory.
    enum class Space { host, object, pointer };

    Space space = Space::host;
    std::string base;
    std::uint64_t offset_bytes = 0;

    bool on_host() const { return space == Space::host; }
    Place operator+(std::uint64_t bytes) const { return {space, base, offset_bytes + bytes}; }
    /// "base + offset"
    std::string text() const;
};

/// What an allocation has defined, and the statements that release it.
struct Made {
    Place place;
    std::optional<Place> host = {}; ///< The same bytes, where the host may use them without a map.
    std::vector<std::string> release = {};
};

struct Request {
    std::string name;
    Kind kind = Kind::ordinary;
    std::uint64_t bytes = 0;
    Access kernel_access = Access::read_write, host_access = Access::read_write;
    std::optional<Place> from = {};
    std::optional<std::string> flags = {};
    std::optional<std::uint64_t> beyond_largest = {};
};

/// The variables of an event, a gate or a kernel, and the statements that release it.
struct Handle {
    std::string variable;
    std::string second = {}; ///< On CUDA, the event before the work, or a gate's word.
    std::vector<std::string> release = {};
};

struct Enqueue {
    std::string queue;
    std::vector<std::string> waits = {};
    bool blocking = true;
    Handle* event = nullptr; ///< With its variables named; the call defines them.
    bool timed = false;
};

/// A buffer or a value.
struct Argument {
    std::optional<Place> place;
    Lanes value = {};
};

class Api {
public:
    Api(Listing& listing, ProgramTarget api_target) : target(api_target), out_(listing) {}
    virtual ~Api() = default;
    Api(const Api&) = delete;
    Api& operator=(const Api&) = delete;

    /// Writes the calls of `work`. If the command expects a driver's error, their first failure is held against that
    /// instead of ending the program, they define nothing, and the answer is false.
    bool attempt(const Command& command, const std::function<void()>& work);
    bool keeps_status() const { return keeping_; }
    /// The program is to stop at its start unless this holds of the device.
    void require(const std::string& condition, const std::string& what);

    /// The statements that open the device, once all that is required of it is known.
    virtual std::vector<std::string> opening() const = 0;
    virtual std::string closing() const = 0;

    virtual Made allocate(const Request& request) = 0;
    virtual Made sub(const std::string& name, const Place& start, std::uint64_t bytes,
                     const std::optional<std::string>& flags) = 0;
    virtual Handle make_queue(const std::string& name, Order order, bool timed) = 0;
    virtual Handle make_gate(const std::string& name) = 0;
    virtual Handle make_kernel(const std::string& name, const std::string& source, const std::string& entry) = 0;

    /// At most one side is the host's.
    virtual void copy(const Enqueue& how, const Place& from, const Place& to, std::uint64_t bytes) = 0;
    virtual void copy_block(const Enqueue& how, const Place& from, const Place& to, const Rect& rect) = 0;
    virtual void fill(const Enqueue& how, const Place& to, std::uint64_t bytes, const Lanes& pattern) = 0;
    virtual void map(const Enqueue& how, const std::string& pointer, const Place& place, std::uint64_t bytes,
                     const std::string& flags) = 0;
    virtual void unmap(const Enqueue& how, const Place& place, const Place& pointer) = 0;
    virtual void migrate(const Enqueue& how, const Place& place, std::uint64_t bytes, bool to_host) = 0;
    virtual void advise(const Place& place, std::uint64_t bytes, const std::string& advice) = 0;
    virtual void launch(const Enqueue& how, const std::string& kernel, std::span<const Argument> arguments,
                        const Grid& grid) = 0;
    virtual void marker(const Enqueue& how, bool is_barrier) = 0;

    virtual void open(const Handle& gate, bool failed) = 0;
    virtual void flush(const std::string& queue) = 0;
    virtual void wait(const Handle& event) = 0;
    virtual void finish(const std::string& queue) = 0;

    virtual void expect_state(const Handle& event, const std::string& state) = 0;
    virtual void read_stamps(const Handle& event, const Handle& origin, const std::string& into) = 0;
    /// `wanted` is an expression, or for flags their names.
    virtual void expect_info(const Place& place, const std::string& key, const std::string& wanted) = 0;

    const ProgramTarget target;

protected:
    /// The call that the command stands for.
    void call(const std::string& text);
    /// Counts a call that has set `status` by itself.
    void status_is_set() { status_set_ = true; }
    const char* success() const { return target == ProgramTarget::cuda ? "CUDA_SUCCESS" : "CL_SUCCESS"; }

    Listing& out_;
    std::vector<std::string> requirements_;

private:
    void judge_status(const std::string& expected);

    bool keeping_ = false, status_set_ = false;
};

inline bool expects_driver_error(const Command& command) {
    return command.expected_error.starts_with("driver");
}

/// `least_version` is such as 120.
std::unique_ptr<Api> opencl_api(Listing& listing, unsigned least_version);
std::unique_ptr<Api> cuda_api(Listing& listing);

} // namespace bufscope::code
