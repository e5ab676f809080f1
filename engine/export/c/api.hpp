// All that a C program needs to know of its API: what the API can do, and the spelling of each driver call. A
// function writes its call with the numbers that it is given. cuda/ and opencl/ implement it.
#pragma once

#include "apis/api.hpp"
#include "core/image.hpp"
#include "export/listing.hpp"
#include "language/op.hpp"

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
    Access host_access = Access::read_write; ///< What the driver lets reads and writes do.
    std::optional<ImageInfo> image = {};
};

struct Request {
    std::string name;
    Kind kind = Kind::ordinary;
    std::uint64_t bytes = 0;
    Access kernel_access = Access::read_write, host_access = Access::read_write;
    std::optional<Place> from = {};
    std::optional<std::uint64_t> flags = {};
    std::optional<std::uint64_t> beyond_largest = {};
    std::optional<ImageInfo> image = {};
};

/// One side of the copy of a region of an image.
struct PixelSide {
    Place place;
    std::optional<Coordinates> origin = {};       ///< Set for an image.
    std::uint64_t row_pitch = 0, slice_pitch = 0; ///< Of host memory. 0 means packed.
};

/// The variables that the map of a region defines.
struct MappedRegion {
    PixelRegion region;
    std::string pointer, row_pitch, slice_pitch;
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

/// A buffer, local memory, a sampler or a value.
struct Argument {
    std::optional<Place> place;
    Lanes value = {};
    std::uint64_t local_bytes = 0;
    std::optional<Sampler> sampler = {};
};

struct ApiTraits {
    const ApiInfo& info;
    /// What stands in for each kind that it lacks.
    std::map<Kind, Kind> nearest_kinds;
    std::uint64_t max_pattern_bytes = 0;
    bool has_map_calls = false;
    bool has_unordered_queues = false;
    bool copies_blocks_at_pointers = false;
    bool prefetches_pointers = false;
    bool gates_have_times = false;

    Kind nearest(Kind kind) const { return nearest_kinds.contains(kind) ? nearest_kinds.at(kind) : kind; }
};

class Api {
public:
    Api(Listing& listing, ApiTraits api_traits) : traits(std::move(api_traits)), out_(listing) {}
    virtual ~Api() = default;
    Api(const Api&) = delete;
    Api& operator=(const Api&) = delete;

    /// Writes the calls of `work`. If the command expects a driver's error, their first failure is checked against
    /// that instead of ending the program, they define nothing, and the answer is false.
    bool attempt(const Op& op, const std::function<void()>& work);
    bool keeps_status() const { return keeping_; }
    /// The program is to stop at its start unless this holds of the device.
    void require(const std::string& condition, const std::string& what);

    /// The statements that open the device, once all that is required of it is known.
    virtual std::vector<std::string> opening() const = 0;
    virtual std::string closing() const = 0;

    virtual Made allocate(const Request& request) = 0;
    virtual Made sub(const std::string& name, const Place& start, std::uint64_t bytes,
                     std::optional<std::uint64_t> flags) = 0;
    virtual Handle make_queue(const std::string& name, Order order, bool timed) = 0;
    virtual Handle make_gate(const std::string& name) = 0;
    /// `source` is the variable that holds its text.
    virtual Handle make_kernel(const op::Kernel& asked, const std::string& source) = 0;

    /// At most one side is the host's.
    virtual void copy(const Enqueue& how, const Place& from, const Place& to, std::uint64_t bytes) = 0;
    virtual void copy_block(const Enqueue& how, const Place& from, const Place& to, const Rect& rect) = 0;
    virtual void fill(const Enqueue& how, const Place& to, std::uint64_t bytes, const Lanes& pattern) = 0;
    virtual void map(const Enqueue& how, const std::string& pointer, const Place& place, std::uint64_t bytes,
                     MapMode mode, std::optional<std::uint64_t> flags) = 0;
    virtual void unmap(const Enqueue& how, const Place& place, const Place& pointer) = 0;
    virtual void migrate(const Enqueue& how, const Place& place, std::uint64_t bytes, bool to_host) = 0;
    virtual void advise(const Place& place, std::uint64_t bytes, Advice advice) = 0;
    /// With `repeat`, the work blocks, and then runs that many times more.
    virtual void launch(const Enqueue& how, const std::string& kernel, std::span<const Argument> arguments,
                        const Grid& grid, std::uint64_t repeat) = 0;
    /// The address of a kernel's `__constant__` variable, which must have room for `bytes`.
    virtual Place variable(const std::string& kernel, const std::string& name, std::uint64_t bytes) = 0;
    virtual void marker(const Enqueue& how, bool is_barrier) = 0;

    // For the APIs that have images.
    virtual void copy_pixels(const Enqueue& how, const PixelSide& from, const PixelSide& to, const Coordinates& size);
    virtual void fill_pixels(const Enqueue& how, const Place& to, const ImageInfo& image, const PixelRegion& region,
                             const FillColor& color);
    virtual void map_pixels(const Enqueue& how, const Place& place, const MappedRegion& mapped, MapMode mode,
                            std::optional<std::uint64_t> flags);

    virtual void open(const Handle& gate, bool failed) = 0;
    virtual void flush(const std::string& queue) = 0;
    virtual void wait(const Handle& event) = 0;
    virtual void finish(const std::string& queue) = 0;

    virtual void expect_state(const Handle& event, op::ExpectEvent::State state) = 0;
    virtual void read_stamps(const Handle& event, const Handle& origin, const std::string& into) = 0;
    /// `wanted` is an expression, or for flags their names.
    virtual void expect_info(const Place& place, op::ExpectInfo::Key key, const std::string& wanted) = 0;

    const ApiTraits traits;

protected:
    /// The call that the command stands for.
    void call(const std::string& text);
    /// Makes a call that many times, each after the one before has ended.
    void call_repeatedly(std::uint64_t times, const std::string& text, const std::string& finish_text);
    /// Counts a call that has set `status` by itself.
    void status_is_set() { status_set_ = true; }
    /// The condition that `status` is the one of this name, which is in upper case. Empty if no call gives it.
    virtual std::string status_is(const std::string& name) const = 0;

    Listing& out_;
    std::vector<std::string> requirements_;

private:
    void judge_status(const ExpectedError& expected);

    bool keeping_ = false, status_set_ = false;
};

} // namespace bufscope::code
