// What client and worker say to each other. A message is its raw payload if any, CBOR, and 4 bytes with the length of
// that CBOR. On the pipe it is cut into frames: see channel.hpp.
#pragma once

#include "commands/command.hpp"
#include "commands/result.hpp"
#include "core/array_stream.hpp"
#include "core/measurement.hpp"
#include "core/memtest.hpp"

#include <span>
#include <variant>

namespace bufscope::wire {

/// The first bytes that each side sends. Change its number with any change to a message.
inline constexpr std::string_view greeting = "bufscope protocol 5\n";

using Bytes = std::vector<std::uint8_t>;

struct Start {
    Catalog catalog;
    std::string device;
};
struct Probe {
    std::string backend;
};
struct Run {
    Command command;
    bool preview = false;
};
struct List {};
/// Its id is that of the request to cancel.
struct Cancel {};
/// Its id is that of the load or save. A block is its payload.
struct FileAnswer {
    std::optional<Failure> failure;
    ArrayInfo info;
    Spot spot;
};

struct Request {
    std::uint64_t id = 0;
    std::variant<Start, Probe, Run, PeekRequest, List, BenchRequest, Cancel, Query, FileAnswer, MemtestRequest> body;
    Bytes payload = {}; ///< Set by decoding.
};

struct Heartbeat {};
struct Progress {
    std::uint64_t done = 0, total = 0;
};
struct Completed {
    Result result;
};
/// With id 0, the worker gives up as a whole.
struct Finished {
    std::optional<Failure> failure;
};

/// The next step with the file of a load or save. What to write is its payload.
struct FileAsk {
    enum class Step { open, read, create, write, commit };

    Step step = Step::open;
    ArrayInfo info = {};
};

struct Reply {
    std::uint64_t id = 0;
    std::variant<Heartbeat, Progress, Measurement, Completed, Result, Peek, Inventory, Catalog, Finished, Answer,
                 FileAsk, MemtestUpdate>
        body;
    Bytes payload = {}; ///< Set by decoding.
};

Bytes encode(const Request& request);
Bytes encode(const Reply& reply);
/// These throw `crashed` for what is no message.
Request decode_request(Bytes bytes);
Reply decode_reply(Bytes bytes);

} // namespace bufscope::wire
