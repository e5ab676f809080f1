#include "buffer/model/reference.hpp"

#include "core/amount.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <cmath>
#include <numeric>

namespace bufscope::ui {
namespace {

const BufferInfo& named_in(const Session& session, const std::string& range) {
    const std::string name = Range::parse(range).name;
    const BufferInfo* buffer = session.buffer(name);
    if (buffer == nullptr) {
        refuse(ErrorCode::no_such_name, "no buffer is called {}: choose one, or take a snapshot", quote(name));
    }
    return *buffer;
}

} // namespace

Reference::Reference(const Contents& subject, const std::string& range, double atol, double rtol)
    : subject_(subject), contents_(subject.session(), named_in(subject.session(), range)) {
    const Type own = subject.buffer().type;
    const BufferInfo& other = contents_.buffer();
    const auto [first, count] = Range::parse(range).resolve(other.type, other.layout.shape);
    std::uint64_t values = std::min(subject.buffer().count() * own.lanes, count * other.type.lanes);
    values -= values % std::lcm(own.lanes, other.type.lanes);
    if (values == 0) {
        refuse(ErrorCode::out_of_range, "{} and {} have no whole element to compare", subject.buffer().name, range);
    }
    const Type type = other.type.lanes == own.lanes ? other.type : Type{other.type.scalar, own.lanes};
    asked_ = {{other.name, type, first * other.type.bytes(), values / own.lanes}, atol, rtol};
}

Query Reference::query() const {
    return {{subject_.buffer().name, subject_.buffer().type, 0, stretch().count}, asked_};
}

Command Reference::command() const {
    const ByteSpan own{0, stretch().count * subject_.buffer().type.bytes()};
    Command command{"compare", {range_text(subject_.buffer(), own), range_text(contents_.buffer(), opposite(own))}};
    for (const auto& [key, value] : {std::pair("atol", asked_.atol), std::pair("rtol", asked_.rtol)}) {
        if (value != 0) {
            command.set_option(key, fmt::format("{}", value));
        }
    }
    return command;
}

ByteSpan Reference::opposite(ByteSpan span) const {
    const Type own = subject_.buffer().type;
    const std::uint64_t from = alike() ? 1 : own.lane_bytes();
    const std::uint64_t to = alike() ? 1 : stretch().type.lane_bytes();
    if (span.end > stretch().count * own.bytes() || span.start % from != 0 || span.end % from != 0) {
        return {};
    }
    return {stretch().offset_bytes + span.start / from * to, stretch().offset_bytes + span.end / from * to};
}

void Reference::watch(const void* viewer, const Strip& strip) {
    const std::uint64_t from = alike() ? 1 : subject_.buffer().type.lane_bytes();
    const std::uint64_t to = alike() ? 1 : stretch().type.lane_bytes();
    contents_.watch(viewer, {stretch().offset_bytes + strip.offset_bytes / from * to, strip.bytes / from * to,
                             strip.rows, strip.pitch_bytes / from * to});
}

bool Reference::differs(ByteSpan span) const {
    const BufferInfo& own = subject_.buffer();
    const std::uint64_t step = own.type.lane_bytes();
    for (std::uint64_t at = span.start - span.start % step; at < span.end; at += step) {
        const auto left = subject_.bytes({at, at + step});
        const auto right = contents_.bytes(opposite({at, at + step}));
        if (left.empty() || right.empty()) {
            continue;
        }
        const long double value = Notation{.little_endian = own.little_endian}.number(own.type.scalar, left);
        const long double wanted =
            Notation{.little_endian = contents_.buffer().little_endian}.number(stretch().type.scalar, right);
        const bool equal = value == wanted || (std::isnan(value) && std::isnan(wanted));
        const bool finite = std::isfinite(value) && std::isfinite(wanted);
        if (!equal && (!finite || std::abs(value - wanted) > asked_.atol + asked_.rtol * std::abs(wanted))) {
            return true;
        }
    }
    return false;
}

} // namespace bufscope::ui
