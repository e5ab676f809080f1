#pragma once

#include "buffer/model/addressing.hpp"
#include "session/session.hpp"

#include <QTimer>

namespace bufscope::ui {

/// The few bytes of a buffer that are on screen, kept up to date, and what is known about each.
class Contents : public QObject {
    Q_OBJECT
public:
    /// In rising order of precedence.
    enum class Mark { none, read, possibly_written, written };

    Contents(Session& session, BufferInfo buffer, QObject* parent = nullptr);

    /// Says what is on screen. An empty span fetches nothing.
    void watch(ByteSpan span);
    void set_frozen(bool frozen);
    /// Fetches once, even if frozen. With `force`, even where looking could change the experiment.
    void look(bool force);
    void highlight(std::vector<Touch> touches);

    const BufferInfo& buffer() const { return buffer_; }
    /// Empty unless all of them have been fetched.
    std::span<const std::byte> bytes(ByteSpan span) const;
    /// The bytes are from before the last command.
    bool outdated() const { return outdated_ && (frozen() || !reason_.empty()); }
    bool frozen() const { return frozen_ || session_.measuring(); }
    /// Why the last fetch gave nothing.
    const std::string& reason() const { return reason_; }
    bool forceable() const { return forceable_; }
    Mark mark(std::uint64_t offset_bytes) const;
    bool never_written(std::uint64_t offset_bytes) const;

signals:
    void changed();
    /// The name now stands for other memory, or another type or size.
    void replaced();

private:
    void follow_inventory();
    void invalidate();
    void fetch_if_needed();
    void take(std::uint64_t offset_bytes, Peek peek);

    Session& session_;
    BufferInfo buffer_;
    ByteSpan watched_;
    ByteSpan asked_;
    std::uint64_t held_offset_ = 0;
    std::vector<std::byte> held_;
    std::vector<Touch> touches_;
    std::string reason_;
    std::uint64_t generation_ = 0;
    bool fetching_ = false;
    bool outdated_ = false;
    bool frozen_ = false;
    bool look_once_ = false;
    bool force_ = false;
    bool forceable_ = false;
    QTimer poll_;
};

} // namespace bufscope::ui
