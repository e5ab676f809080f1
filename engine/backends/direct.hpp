// A driver with nothing in between: each piece of work is one raw call with the caller's numbers, whatever they are.
// A status other than success is thrown. docs/unchecked.md lists the calls.
#pragma once

#include "backends/seam.hpp"

namespace bufscope::backend::direct {

struct Write {
    Place target;
    const std::byte* source;
    std::uint64_t bytes;
};
struct Read {
    Place source;
    std::byte* target;
    std::uint64_t bytes;
};
struct Fill {
    Place target;
    std::uint64_t bytes;
    std::vector<std::byte> pattern;
};
struct Copy {
    Place source, target;
    std::uint64_t bytes;
};
/// At most one side is host memory.
struct CopyRect {
    Place source, target;
    Rect rect;
    bool from_host = false, to_host = false;
};
struct Map {
    Place place;
    std::uint64_t bytes;
    MapMode mode;
    std::optional<std::uint64_t> flags;
    std::byte** pointer; ///< Receives the result.
};
struct Unmap {
    Memory* memory;
    std::byte* pointer;
};
struct Migrate {
    Place place;
    std::uint64_t bytes;
    bool to_host;
};
struct Launch {
    Kernel* kernel;
    std::vector<Argument> arguments;
    Grid grid;
};
struct Marker {
    bool is_barrier;
};

struct FillPixels {
    Memory* image;
    PixelRegion region;
    FillColor color;
};
struct MapPixels {
    Memory* image;
    PixelRegion region;
    MapMode mode;
    std::optional<std::uint64_t> flags;
    MappedPixels* mapped; ///< Receives the result.
};

using Work = std::variant<Write, Read, Fill, Copy, CopyRect, Map, Unmap, Migrate, Launch, Marker, PixelCopy, FillPixels,
                          MapPixels>;

class Event {
public:
    enum class State { done, pending, failed };

    virtual ~Event() = default;
    virtual State state() = 0;
    virtual void wait() = 0;
    /// Hands its queue's work to the device.
    virtual void flush() = 0;
    /// Where the driver tells only differences, they count from the start of `origin`.
    virtual Stamps stamps(const Event& origin) = 0;
    /// For a gate.
    virtual void open(bool failed) = 0;
};

using Events = std::vector<std::shared_ptr<Event>>;

class Queue {
public:
    virtual ~Queue() = default;
    /// Null if it is `blocking`. The work's host memory must outlive the event's work.
    virtual std::shared_ptr<Event> enqueue(const Work& work, const Events& waits, bool blocking) = 0;
    virtual void finish() = 0;
};

enum class Question { size, offset, flags, parent, pointer };

class Driver {
public:
    virtual ~Driver() = default;
    /// `flags` replace those that the request means.
    virtual std::shared_ptr<Memory> allocate(const Request& request, std::optional<std::uint64_t> flags) = 0;
    virtual std::shared_ptr<Memory> sub(Place start, std::uint64_t bytes, std::optional<std::uint64_t> flags) = 0;
    virtual std::unique_ptr<Queue> make_queue(Order order, bool timed) = 0;
    virtual std::shared_ptr<Event> make_gate() = 0;
    /// Throws `unsupported` if the driver's interface has no such call.
    virtual std::string_view call_name(const Work& work) const = 0;
    /// A handle or a pointer comes as its number.
    virtual std::uint64_t ask(const Memory& memory, Question question) = 0;
};

} // namespace bufscope::backend::direct
