// What client and worker say to each other. On the pipe, a message is CBOR in frames: see channel.hpp.
#pragma once

#include "commands/command.hpp"
#include "commands/result.hpp"
#include "core/measurement.hpp"

#include <span>
#include <variant>

namespace bufscope::wire {

/// The first bytes that each side sends. Change its number with any change to a message.
inline constexpr std::string_view greeting = "bufscope protocol 2\n";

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

struct Request {
    std::uint64_t id = 0;
    std::variant<Start, Probe, Run, PeekRequest, List, BenchRequest, Cancel, Query> body;
};

struct Heartbeat {};
/// Sent before the driver call is made.
struct Calling {
    std::string call;
};
struct Progress {
    std::uint64_t done = 0, total = 0;
};
struct Completed {
    Result result;
};
struct Finished {
    std::optional<Failure> failure;
};

struct Reply {
    std::uint64_t id = 0;
    std::variant<Heartbeat, Calling, Progress, Measurement, Completed, Result, Peek, Inventory, Catalog, Finished,
                 Answer>
        body;
};

using Bytes = std::vector<std::uint8_t>;

Bytes encode(const Request& request);
Bytes encode(const Reply& reply);
/// These throw `crashed` for what is no message.
Request decode_request(const Bytes& bytes);
Reply decode_reply(const Bytes& bytes);

} // namespace bufscope::wire
