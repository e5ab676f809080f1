#include "inspector/buffer/model/inspection.hpp"

#include "core/amount.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/values.hpp"
#include "session/model/session.hpp"
#include "session/model/strings.hpp"

namespace bufscope::ui {
namespace {

/// The next among the lowest `listed` of `count` places, if that list is enough to tell.
std::optional<std::uint64_t> next_listed(const std::vector<std::uint64_t>& listed, std::uint64_t count,
                                         std::uint64_t from, bool forward) {
    const bool complete = count > 0 && listed.size() == count;
    const auto next = std::ranges::lower_bound(listed, from);
    if (next != listed.end() && (forward || next != listed.begin())) {
        return forward ? *next : *std::prev(next);
    }
    return complete ? std::optional(forward ? listed.front() : listed.back()) : std::nullopt;
}

} // namespace

Inspection::Inspection(BufferSource& source, const BufferInfo& buffer) : contents_(source, buffer) {
    connect(&contents_, &Contents::replaced, this, &Inspection::follow_buffer);
    connect(&contents_, &Contents::changed, this, &Inspection::looks_changed);
    connect(&contents_, &Contents::looked, this, [this] {
        if (reference_) {
            reference_->contents().look(contents_.forced());
        }
    });
    connect(&source, &BufferSource::inventory_changed, this, [this] {
        if (reference_ && this->source().buffer(reference_->stretch().name) == nullptr) {
            compare_with(nullptr);
        }
    });
    connect(&seeker_, &Seeker::found, this, &Inspection::jump);
    connect(&seeker_, &Seeker::missed, this, [this](const QString& reason) {
        reason.isEmpty() ? emit found_none(none_found_) : emit complained(reason);
    });
    follow_buffer();
}

void Inspection::follow_buffer() {
    state_ = remembered_view(source(), buffer());
    hits_.forget();
    adopt(settings());
    compare_with(nullptr);
}

void Inspection::adopt(const ViewSettings& wanted) {
    Frame frame = Frame::make(buffer(), wanted.type, wanted.shape, wanted.pitch);
    Record record = Record::parse(wanted.record);
    const auto [from, to] = split_bounds(wanted.range.empty() ? ".." : wanted.range);
    const std::optional<double> low = parse_bound(from);
    const std::optional<double> high = parse_bound(to);
    if (low && high && *low >= *high) {
        refuse(ErrorCode::bad_value, "the range {} must end above its start", quote(wanted.range));
    }
    frame_ = std::move(frame);
    record_ = std::move(record);
    low_ = low;
    high_ = high;
    state_->settings = wanted;
}

bool Inspection::change(const std::function<void(ViewSettings&)>& edit) {
    ViewSettings wanted = settings();
    edit(wanted);
    const bool reshaped = wanted.type.bytes() != settings().type.bytes() || wanted.shape != settings().shape;
    try {
        adopt(wanted);
    } catch (const Error& error) {
        emit complained(failure_text(error));
        return false;
    }
    if (reshaped) {
        position().zoom = 0;
        position().plot_first = position().plot_count = position().left_byte = 0;
    }
    emit complained({});
    // What is about to be frozen must not be read for the new settings first.
    if (settings().frozen) {
        follow_activity();
    }
    emit settings_changed();
    follow_activity();
    return true;
}

void Inspection::log(const Command& command) const {
    if (Session* session = source().session()) {
        session->run(command);
    }
}

void Inspection::set_shown(bool shown) {
    shown_ = shown;
    if (!shown) {
        seeker_.stop();
    }
    follow_activity();
}

void Inspection::follow_activity() {
    // The widest type at the cursor, whichever view is in front.
    constexpr std::uint64_t cursor_bytes = 8;
    for (Contents* side : {&contents_, reference_ ? &reference_->contents() : nullptr}) {
        if (side != nullptr) {
            side->set_frozen(settings().frozen);
            side->set_polling(shown_ && (settings().polling ||
                                         (side != &contents_ && side->buffer().role == BufferInfo::Role::attached)));
        }
    }
    // The value under the cursor may start before it.
    const std::uint64_t before = std::min<std::uint64_t>(cursor(), cursor_bytes - 1);
    contents_.watch(this,
                    shown_ && cursor() < buffer().bytes() ? Strip{cursor() - before, before + cursor_bytes} : Strip{});
    hits_.set_active(shown_);
    differences_.set_active(shown_);
}

void Inspection::jump(ByteSpan span) {
    position().selection = span;
    if (!span.empty()) {
        position().cursor = position().anchor = span.start;
        emit jumped(span.start);
        follow_activity();
    }
    emit selection_changed();
}

void Inspection::move_cursor(ByteSpan cell, bool extend) {
    ViewPosition& at = position();
    if (cell.start >= buffer().bytes()) {
        return;
    }
    const bool grows = extend && !at.selection.empty();
    // The anchor is the end of the selection that stays.
    const std::uint64_t anchor_end =
        at.anchor <= at.selection.start ? std::min(at.selection.end, at.anchor + cell.size()) : at.selection.end;
    at.cursor = cell.start;
    at.anchor = grows ? at.anchor : cell.start;
    at.selection = {std::min(at.anchor, cell.start),
                    std::min(buffer().bytes(), grows ? std::max(anchor_end, cell.end) : cell.end)};
    follow_activity();
    emit selection_changed();
}

void Inspection::select_all() {
    position().selection = {0, buffer().bytes()};
    position().anchor = 0;
    emit selection_changed();
}

void Inspection::go_to(const std::string& place) {
    if (settings().view != View::records || place.find_first_not_of("0123456789") != std::string::npos) {
        jump(frame_.resolve(buffer(), place));
        return;
    }
    const std::uint64_t records = divide_up(buffer().bytes(), record_.bytes);
    const std::uint64_t index = parse_count(place);
    if (index >= records) {
        refuse(ErrorCode::out_of_range, "there is no record {}: {} has {}", index, buffer().name, records);
    }
    jump({index * record_.bytes, std::min(buffer().bytes(), (index + 1) * record_.bytes)});
}

void Inspection::toggle_bookmark() {
    const ByteSpan span = selection().empty() ? ByteSpan{cursor(), cursor() + 1} : selection();
    if (position().bookmarks.erase(span.start) == 0 && span.end <= buffer().bytes()) {
        position().bookmarks[span.start] = span.end;
    }
    emit looks_changed();
}

QString Inspection::place_text(std::uint64_t offset_bytes) const {
    const std::string own = element_text(buffer(), offset_bytes);
    if (settings().view == View::records) {
        return to_qt(fmt::format("{}, in record {}", own, offset_bytes / record_.bytes));
    }
    const bool other = frame_.custom || frame_.type.bytes() != buffer().type.bytes();
    return to_qt(other ? own + ", shown at [" + frame_.coordinates(offset_bytes) + ']' : own);
}

void Inspection::compare_with(std::unique_ptr<Reference> reference) {
    seeker_.stop();
    differences_.forget();
    // The views let go of the old one only at the signal below.
    const std::unique_ptr<Reference> old = std::exchange(reference_, std::move(reference));
    follow_activity();
    if (reference_) {
        const Contents& other = reference_->contents();
        connect(&other, &Contents::changed, this, &Inspection::looks_changed);
        connect(&other, &Contents::replaced, this, [this] { compare_with(nullptr); }, Qt::QueuedConnection);
        differences_.depend_on(other);
        differences_.want(reference_->query());
        differences_.insist();
    }
    emit settings_changed();
}

void Inspection::seek_from_cursor(Target target, bool forward) {
    // Until something is selected, what lies under the cursor has not been visited.
    seek(target, forward && !selection().empty() ? cursor() + 1 : cursor(), forward);
}

void Inspection::seek(Target target, std::uint64_t from_byte, bool forward) {
    seeker_.stop();
    const Type type = frame_.type;
    if (target == Target::bookmark) {
        seek_bookmark(from_byte, forward);
    } else if (target == Target::difference) {
        none_found_ = "Nothing differs.";
        const std::uint64_t step = buffer().type.bytes();
        const auto* known = differences_.current() ? differences_.get<Comparison>() : nullptr;
        if (const auto index = known != nullptr
                                   ? next_listed(known->first, known->differing, divide_up(from_byte, step), forward)
                                   : std::nullopt) {
            jump({*index * step, (*index + 1) * step});
        } else if (reference_) {
            seeker_.seek(reference_->query(), step, from_byte, forward);
        }
    } else if (const auto* matches = hits_.get<Matches>(); target == Target::hit && matches != nullptr) {
        none_found_ = "Nothing matches.";
        if (const auto byte = next_listed(matches->first_bytes, matches->count, from_byte, forward);
            byte && hits_.current()) {
            jump({*byte, *byte + matches->match_bytes});
        } else {
            seeker_.seek(*hits_.wanted(), matches->match_bytes, from_byte, forward);
        }
    } else if (target != Target::hit) {
        const bool nan = target == Target::nan;
        none_found_ =
            to_qt(fmt::format("As {}, {} holds no {}.", type.name(), buffer().name, nan ? "NaN" : "infinity"));
        if (!is_float(type.scalar)) {
            emit found_none(none_found_);
            return;
        }
        const AskMatches question{nan ? std::vector<std::string>{"nan"} : std::vector<std::string>{"inf", "-inf"},
                                  true};
        seeker_.seek({frame_.stretch(buffer().name), question}, type.bytes(), from_byte, forward);
    }
}

void Inspection::seek_bookmark(std::uint64_t from_byte, bool forward) {
    const auto& marks = position().bookmarks;
    if (marks.empty()) {
        emit found_none("There are no bookmarks. Ctrl+F2 sets one.");
        return;
    }
    auto next = marks.lower_bound(from_byte);
    if (forward) {
        next = next == marks.end() ? marks.begin() : next;
    } else {
        next = std::prev(next == marks.begin() ? marks.end() : next);
    }
    jump({next->first, next->second});
}

} // namespace bufscope::ui
