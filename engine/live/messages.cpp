#include "live/messages.hpp"

#include "client/channel.hpp"
#include "core/errors.hpp"

namespace bufscope::live {
namespace {

template <class Message>
std::string with_length(const Message& message) {
    return std::string(capture::Encoder().members(std::string(capture::Encoder().members(message))));
}

template <class Message>
std::optional<Message> take_message(std::string& bytes) {
    std::string_view rest = bytes;
    const std::optional<std::string_view> record = capture::take_record(rest);
    Message message;
    if (record ? !capture::Decoder().members(*record, message) : bytes.size() > wire::max_message_bytes) {
        refuse(ErrorCode::crashed, "a message about a live capture is damaged");
    }
    bytes.erase(0, bytes.size() - rest.size());
    return record ? std::optional(std::move(message)) : std::nullopt;
}

} // namespace

std::string encode(const Ask& ask) {
    return with_length(ask);
}

std::string encode(const News& news) {
    return with_length(news);
}

std::optional<Ask> take_ask(std::string& bytes) {
    return take_message<Ask>(bytes);
}

std::optional<News> take_news(std::string& bytes) {
    return take_message<News>(bytes);
}

} // namespace bufscope::live
