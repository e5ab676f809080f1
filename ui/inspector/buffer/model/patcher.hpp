#pragma once

#include "inspector/buffer/model/addressing.hpp"
#include "session/model/sequence.hpp"

namespace bufscope::ui {

/// The commands that put `bytes`, in the device's order, into the whole elements that start at `offset_bytes`.
/// That is one `write`, unless the buffer's type has no text for those bits (a NaN's payload, a bool of 2): then it
/// goes through a view called `spare_name`.
std::vector<Command> write_commands(const BufferInfo& buffer, std::uint64_t offset_bytes,
                                    const std::vector<std::byte>& bytes, const std::string& spare_name);

/// Turns edits in a view into logged commands, one after another.
class Patcher : public QObject {
    Q_OBJECT
public:
    Patcher(Session& session, std::string buffer_name, QObject* parent = nullptr);

    void patch(std::uint64_t offset_bytes, std::vector<std::byte> bytes);

signals:
    void written();
    void refused(const QString& message);

private:
    struct Patch {
        std::uint64_t offset_bytes;
        std::vector<std::byte> bytes;
    };

    void start_next();
    void send(const BufferInfo& buffer, std::uint64_t offset_bytes, const std::vector<std::byte>& bytes);
    void give_up(const QString& message);

    Session& session_;
    std::string name_;
    std::string spare_name_;
    std::deque<Patch> patches_; ///< The first is under way.
    Sequence sequence_;
};

} // namespace bufscope::ui
