#include "client/answer_bounds.hpp"
#include "client/call_reader.hpp"
#include "client/channel.hpp"
#include "core/amount.hpp"
#include "core/record.hpp"
#include "core/values.hpp"
#include "fuzz/targets.hpp"

#include <algorithm>
#include <cstring>

namespace bufscope::fuzz {
namespace {

/// The first byte of an input. A bare message lacks its last four bytes, so that it can grow without being cut.
enum class Wrapping { reply, request, framed_replies, framed_requests };

void use_result(const Result& result) {
    if (const std::optional<Values>& values = result.values) {
        for (std::size_t at = 0; at < values->bytes.size(); at += values->type.lane_bytes()) {
            format_lane(values->type.scalar, &values->bytes[at]);
        }
    }
    if (const std::optional<BufferInfo>& buffer = result.buffer; buffer && buffer->count() > 0) {
        ensure(buffer->bytes() / buffer->type.bytes() == buffer->count(), "a buffer's bytes can be counted");
        Record::parse(buffer->record.empty() ? buffer->type.name() + " value" : buffer->record);
        buffer->layout.span_bytes();
        buffer->layout.root_offset(buffer->count() - 1);
        to_string(buffer->kind);
    }
    if (result.error) {
        to_string(result.error->code);
    }
    if (result.report) {
        to_string(result.report->route);
    }
    coordinates_text(result.subject.first, result.subject.shape);
}

/// Twice, since the second time starts where the first has left the page.
void mirror_calls(const wire::Relayed& relayed) {
    const auto trace = std::make_shared<CallTrace>();
    CallReader reader(trace);
    reader.mirror(relayed.calls);
    reader.read();
    reader.note_unlisted(1, true);
    CallPageDelta last = relayed.calls;
    if (relayed.ending) {
        // All the slots together are longer than an input.
        last.threads.resize(sizeof(CallPage::slots));
        const std::string& first = relayed.ending->how;
        std::memcpy(last.threads.data(), first.data(), std::min(first.size(), last.threads.size()));
    }
    reader.mirror(last);
    reader.finish().clause();
    TraceText text;
    for (const TraceEntry& entry : trace->entries()) {
        text.lines(entry);
    }
}

void use_message(const wire::Reply& reply) {
    static const AnswerBounds bounds(wire::Run{{"load", {"a", "/a.npy"}}});
    accepted([&] { bounds.check(reply); });
    if (const auto* result = std::get_if<Result>(&reply.body)) {
        use_result(*result);
    } else if (const auto* relayed = std::get_if<wire::Relayed>(&reply.body)) {
        mirror_calls(*relayed);
    }
}

void use_message(const wire::Request& request) {
    const AnswerBounds bounds(request.body);
    accepted([&] { bounds.check({1, Result{.replay = parse_command("load a /a.npy")}}); });
    if (const auto* run = std::get_if<wire::Run>(&request.body)) {
        accepted([&] { parse_command(to_text(run->command)); });
    }
}

template <class Message>
bool take_message(const wire::Bytes& bytes, Message (*decode)(wire::Bytes)) {
    Message message;
    if (!accepted([&] { message = decode(bytes); })) {
        return false;
    }
    const wire::Bytes again = wire::encode(message);
    ensure(std::ranges::equal(again, std::span(bytes).subspan(message.payload.size())), "a message has one form");
    use_message(message);
    return true;
}

std::optional<std::vector<wire::Bytes>> reassembled(std::span<const std::uint8_t> stream, std::size_t step_bytes) {
    wire::Reassembler reassembler;
    std::vector<wire::Bytes> messages;
    const bool fine = accepted([&] {
        for (std::size_t at = 0; at < stream.size(); at += step_bytes) {
            std::ranges::move(reassembler.feed(stream.subspan(at, std::min(step_bytes, stream.size() - at))),
                              std::back_inserter(messages));
        }
    });
    return fine ? std::optional(messages) : std::nullopt;
}

template <class Message>
void add_seeds(std::vector<std::string>& seeds, Wrapping bare, Wrapping framed,
               const std::vector<decltype(Message::body)>& bodies) {
    std::string stream = static_cast<char>(framed) + std::string(wire::greeting);
    for (const auto& body : bodies) {
        const wire::Bytes bytes = wire::encode(Message{1, body});
        seeds.push_back(static_cast<char>(bare) + std::string(bytes.begin(), bytes.end() - 4));
        if (stream.size() < 200) {
            wire::for_each_frame(
                bytes, [&](const wire::Bytes& frame) { stream.append(frame.begin(), frame.end()); },
                std::as_bytes(std::span("payload")));
        }
    }
    seeds.push_back(stream);
}

template <class Variant, std::size_t... Index>
std::vector<Variant> blank_bodies(std::index_sequence<Index...> /*indexes*/) {
    return {Variant(std::in_place_index<Index>)...};
}

wire::Relayed relayed_call() {
    wire::Relayed relayed{.calls = {.calls = 2, .now_ns = 5}, .ending = Ending{std::string(400, '\1')}};
    for (const wire::CallEvent& event : std::vector<wire::CallEvent>{DriverCall{"clFinish", {{}}}, CallOutcome{}}) {
        const wire::Bytes bytes = wire::encode(event);
        const CallPage::Record record{1, 5, static_cast<std::uint32_t>(bytes.size())};
        std::ranges::copy(std::as_bytes(std::span(&record, 1)), std::back_inserter(relayed.calls.records));
        std::ranges::copy(std::as_bytes(std::span(bytes)), std::back_inserter(relayed.calls.records));
    }
    return relayed;
}

} // namespace

bool protocol_target(std::string_view input) {
    if (input.empty()) {
        return false;
    }
    const auto wrapping = static_cast<Wrapping>(static_cast<std::uint8_t>(input[0]) % 4);
    wire::Bytes bytes(input.begin() + 1, input.end());
    std::optional<std::vector<wire::Bytes>> messages;
    if (wrapping >= Wrapping::framed_replies) {
        messages = reassembled(bytes, bytes.size());
        ensure(reassembled(bytes, 7) == messages, "it does not matter how the bytes arrive");
    } else {
        const auto length = std::bit_cast<std::array<std::uint8_t, 4>>(static_cast<std::uint32_t>(bytes.size()));
        std::ranges::copy(length, std::back_inserter(bytes));
        messages.emplace().push_back(bytes);
    }
    const bool replies = wrapping == Wrapping::reply || wrapping == Wrapping::framed_replies;
    return messages && std::ranges::all_of(*messages, [&](const wire::Bytes& message) {
               return replies ? take_message(message, wire::decode_reply) : take_message(message, wire::decode_request);
           });
}

std::vector<std::string> protocol_seeds() {
    using ReplyBody = decltype(wire::Reply::body);
    using RequestBody = decltype(wire::Request::body);
    const BufferInfo buffer{.name = "a", .layout = {0, 1, {2, 3}, {8, 1}}, .record = "u8 x"};
    auto replies = blank_bodies<ReplyBody>(std::make_index_sequence<std::variant_size_v<ReplyBody>>());
    for (ReplyBody& reply : replies) {
        if (auto* point = std::get_if<Measurement>(&reply)) {
            point->samples_ns = {1}; // A point that was measured has samples.
        }
    }
    replies.insert(
        replies.end(),
        {Result{.op = "load", .error = Failure{}, .replay = parse_command("load a /a.npy"), .buffer = buffer},
         Result{.report = Report{.touched = {Touch{}}},
                .values = Values{{Scalar::f16, 2}, std::vector<std::byte>(4)},
                .analysis = Histogram{{0, 1}, {5}},
                .schedule = {.hops = {Hop{}}}},
         Inventory{.buffers = {buffer}}, Catalog{{DeviceInfo{}}}, Answer{Overview{1, {{}}}}, relayed_call()});
    auto requests = blank_bodies<RequestBody>(std::make_index_sequence<std::variant_size_v<RequestBody>>());
    requests.insert(requests.end(),
                    {wire::Run{{"load", {"a", "/a.npy"}, {{"on", "host"}}}}, Query{.question = AskMatches{{"1"}}}});
    std::vector<std::string> seeds;
    add_seeds<wire::Reply>(seeds, Wrapping::reply, Wrapping::framed_replies, replies);
    add_seeds<wire::Request>(seeds, Wrapping::request, Wrapping::framed_requests, requests);
    return seeds;
}

} // namespace bufscope::fuzz
