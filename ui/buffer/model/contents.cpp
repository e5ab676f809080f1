#include "buffer/model/contents.hpp"

namespace bufscope::ui {

Contents::Contents(Session& session, BufferInfo buffer, QObject* parent)
    : QObject(parent), session_(session), buffer_(std::move(buffer)) {
    connect(&session, &Session::inventory_changed, this, &Contents::follow_inventory);
    connect(&session, &Session::settled, this, [this] {
        force_ = false;
        invalidate();
    });
    connect(&session, &Session::state_changed, this, [this] {
        ++generation_;
        fetching_ = false;
        touches_.clear();
        invalidate();
    });
    connect(&session, &Session::measurement_started, this, &Contents::changed);
    connect(&session, &Session::measurement_ended, this, [this] { set_frozen(frozen_); });
    // Another process changes attached memory without any command of ours.
    connect(&poll_, &QTimer::timeout, this, [this] {
        if (buffer_.role == BufferInfo::Role::attached && !frozen()) {
            invalidate();
        }
    });
    poll_.setInterval(500);
}

void Contents::follow_inventory() {
    const BufferInfo* now = session_.buffer(buffer_.name);
    if (now == nullptr) {
        return;
    }
    const bool same = now->allocation == buffer_.allocation && now->type == buffer_.type &&
                      now->layout.offset_bytes == buffer_.layout.offset_bytes &&
                      now->layout.shape == buffer_.layout.shape;
    buffer_ = *now;
    if (!same) {
        ++generation_;
        fetching_ = false;
        held_.clear();
        asked_ = {};
        emit replaced();
    }
}

void Contents::invalidate() {
    outdated_ = true;
    asked_ = {};
    fetch_if_needed();
    emit changed();
}

void Contents::watch(ByteSpan span) {
    watched_ = span;
    if (span.empty()) {
        poll_.stop();
    } else if (!poll_.isActive()) {
        poll_.start();
    }
    fetch_if_needed();
}

void Contents::set_frozen(bool frozen) {
    frozen_ = frozen;
    fetch_if_needed();
    emit changed();
}

void Contents::look(bool force) {
    look_once_ = true;
    force_ = force_ || force;
    asked_ = {};
    fetch_if_needed();
}

void Contents::fetch_if_needed() {
    // With one request at a time, fast scrolling cannot pile them up, and an old reply never follows a newer one.
    if (fetching_ || watched_.empty() || asked_.contains(watched_) || (frozen() && !look_once_)) {
        return;
    }
    look_once_ = false;
    fetching_ = true;
    asked_ = watched_;
    const PeekRequest request{buffer_.name, watched_.start, watched_.size(), force_};
    session_.peek(request, this, [this, generation = generation_, start = watched_.start](Peek peek) {
        if (generation == generation_) {
            take(start, std::move(peek));
        }
    });
}

void Contents::take(std::uint64_t offset_bytes, Peek peek) {
    fetching_ = false;
    reason_ = std::move(peek.reason);
    forceable_ = peek.forceable;
    if (reason_.empty()) {
        held_offset_ = offset_bytes;
        held_ = std::move(peek.bytes);
        outdated_ = asked_.empty();
    }
    fetch_if_needed();
    emit changed();
}

void Contents::highlight(std::vector<Touch> touches) {
    touches_ = std::move(touches);
    std::erase_if(touches_, [this](const Touch& touch) { return touch.allocation != buffer_.allocation; });
    emit changed();
}

std::span<const std::byte> Contents::bytes(ByteSpan span) const {
    if (!ByteSpan{held_offset_, held_offset_ + held_.size()}.contains(span)) {
        return {};
    }
    return std::span(held_).subspan(span.start - held_offset_, span.size());
}

Contents::Mark Contents::mark(std::uint64_t offset_bytes) const {
    const std::uint64_t root = root_byte(buffer_, offset_bytes);
    Mark strongest = Mark::none;
    for (const Touch& touch : touches_) {
        if (touch.covers(root)) {
            strongest = std::max(strongest, touch.access == Touch::Access::written ? Mark::written
                                            : touch.access == Touch::Access::read  ? Mark::read
                                                                                   : Mark::possibly_written);
        }
    }
    return strongest;
}

bool Contents::never_written(std::uint64_t offset_bytes) const {
    return session_.written().never_written(buffer_.allocation, root_byte(buffer_, offset_bytes));
}

} // namespace bufscope::ui
