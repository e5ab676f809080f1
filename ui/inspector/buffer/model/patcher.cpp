#include "inspector/buffer/model/patcher.hpp"

#include "core/values.hpp"
#include "session/model/strings.hpp"
#include "session/model/vocabulary.hpp"

namespace bufscope::ui {
namespace {

Command write_of(const std::string& range, Scalar scalar, const std::vector<std::byte>& bytes) {
    Command command{"write", {range}};
    for (std::size_t at = 0; at < bytes.size(); at += Type{scalar}.bytes()) {
        command.arguments.push_back(format_lane(scalar, &bytes[at]));
    }
    return command;
}

} // namespace

std::vector<Command> write_commands(const BufferInfo& buffer, std::uint64_t offset_bytes,
                                    const std::vector<std::byte>& bytes, const std::string& spare_name) {
    const std::string range = range_text(buffer, {offset_bytes, offset_bytes + bytes.size()});
    std::vector<std::byte> lanes = bytes;
    reorder_lanes(buffer, lanes, buffer.type.lane_bytes());
    const Command direct = write_of(range, buffer.type.scalar, lanes);
    if (parse_values(buffer.type, std::span(direct.arguments).subspan(1)) == lanes) {
        return {direct};
    }
    return {{"view", {spare_name, range, "u8"}}, write_of(spare_name, Scalar::u8, bytes), {"free", {spare_name}}};
}

Patcher::Patcher(Session& session, std::string buffer_name, QObject* parent)
    : QObject(parent), session_(session), name_(std::move(buffer_name)), sequence_(session) {
    connect(&session, &Session::state_changed, this, [this] { patches_.clear(); });
    connect(&sequence_, &Sequence::stopped, this, [this](const std::optional<Failure>& failure) {
        if (sequence_.position() > 0 && sequence_.position() < sequence_.size()) {
            session_.run({"free", {spare_name_}});
        }
        if (failure) {
            give_up(failure_text(*failure));
        } else if (!patches_.empty()) {
            patches_.pop_front();
            emit written();
            start_next();
        }
    });
}

void Patcher::patch(std::uint64_t offset_bytes, std::vector<std::byte> bytes) {
    patches_.push_back({offset_bytes, std::move(bytes)});
    if (patches_.size() == 1) {
        start_next();
    }
}

void Patcher::start_next() {
    if (patches_.empty()) {
        return;
    }
    const BufferInfo* found = session_.buffer(name_);
    if (found == nullptr) {
        give_up(to_qt(name_) + " no longer exists");
        return;
    }
    const Patch next = patches_.front();
    const ByteSpan elements = whole_elements(*found, {next.offset_bytes, next.offset_bytes + next.bytes.size()});
    if (elements.size() == next.bytes.size()) {
        send(*found, elements.start, next.bytes);
        return;
    }
    // The rest of the element comes from the device, since the view may be frozen or one edit behind.
    session_.peek({name_, elements.start, elements.size()}, this, [this, buffer = *found, elements, next](Peek peek) {
        if (peek.bytes.size() != elements.size()) {
            give_up("Part of an element can be changed only if the rest can be read. " + to_qt(peek.reason));
            return;
        }
        std::ranges::copy(next.bytes, &peek.bytes[next.offset_bytes - elements.start]);
        send(buffer, elements.start, peek.bytes);
    });
}

void Patcher::send(const BufferInfo& buffer, std::uint64_t offset_bytes, const std::vector<std::byte>& bytes) {
    spare_name_ = unused_name(session_.inventory(), "edited_bytes").toStdString();
    sequence_.load(write_commands(buffer, offset_bytes, bytes, spare_name_));
    sequence_.run();
}

void Patcher::give_up(const QString& message) {
    patches_.clear();
    emit refused(message);
}

} // namespace bufscope::ui
