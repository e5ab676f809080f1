// The commands that analyse data, and views' queries.
#include "commands/analysis_text.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/trace.hpp"
#include "core/values.hpp"
#include "inspect/inspect.hpp"
#include "interpreter/call.hpp"
#include "interpreter/interpreter.hpp"

namespace bufscope {
namespace {

std::optional<double> real_option(const Call& call, std::string_view key) {
    const std::optional<std::string> text = call.command.option(key);
    return text ? std::optional(parse_double(*text)) : std::nullopt;
}

void shift_by(std::vector<std::uint64_t>& indexes, std::uint64_t by) {
    for (std::uint64_t& index : indexes) {
        index += by;
    }
}

void shift_by(std::optional<std::uint64_t>& index, std::uint64_t by) {
    if (index) {
        *index += by;
    }
}

void move_indexes(Analysis& analysis, std::uint64_t first, std::uint64_t element_bytes) {
    if (auto* matches = std::get_if<Matches>(&analysis)) {
        shift_by(matches->first, first);
        shift_by(matches->first_bytes, first * element_bytes);
        shift_by(matches->last_byte, first * element_bytes);
        matches->density = {};
    } else if (auto* comparison = std::get_if<Comparison>(&analysis)) {
        shift_by(comparison->first, first);
        shift_by(comparison->last, first);
        shift_by(comparison->worst, first);
        comparison->density = {};
    }
}

void inquire(Call& call, const NamedRange& range, Question question,
             std::optional<inspect::Subject> reference = std::nullopt) {
    inspect::Inspection inspection = inspect::run({range.part, std::move(question), std::move(reference)}, call.how());
    call.ran(inspection.event);
    call.result.subject = {range.range.name, range.first, range.whole.shape(), range.whole.type()};
    if (inspection.analysis) {
        move_indexes(*inspection.analysis, range.first, range.whole.type().bytes());
        call.result.summary = analysis_summary(*inspection.analysis, call.result.subject);
        call.result.analysis = std::move(inspection.analysis);
    }
}

void run_stats(Call& call) {
    inquire(call, call.range(call.argument(0)), AskStats{});
}

void run_histogram(Call& call) {
    const std::uint64_t bins = parse_count(call.command.option("bins").value_or("256"));
    inquire(call, call.range(call.argument(0)),
            AskHistogram{static_cast<std::uint32_t>(std::min<std::uint64_t>(bins, max_bins + 1)),
                         real_option(call, "min"), real_option(call, "max")});
}

void run_find(Call& call) {
    const std::span values = call.arguments_from(1);
    const NamedRange range = call.range(call.argument(0));
    const auto text = [&](std::string_view key) { return call.command.option(key).value_or(""); };
    const bool any = call.option_is("match", "any");
    inquire(call, range, AskMatches{{values.begin(), values.end()}, any, text("min"), text("max"), text("bytes")});
    if (!any && values.size() > range.part.type().lanes && call.result.analysis &&
        std::get<Matches>(*call.result.analysis).count == 0) {
        call.result.summary += " for these values in a row; match=any finds each alone";
    }
}

void run_compare(Call& call) {
    const NamedRange range = call.range(call.argument(0)), other = call.range(call.argument(1));
    inspect::Subject reference = other.part;
    // Like a copy's target, a reference with a start and no end needs only the room.
    const std::uint64_t bytes = range.part.size() * range.part.type().lanes * reference.type.lane_bytes();
    if (other.range.start && !other.range.has_end() && bytes <= reference.piece.bytes) {
        reference.piece = reference.piece.part(0, bytes);
        reference.type = {reference.type.scalar};
    }
    AskComparison question;
    question.atol = real_option(call, "atol").value_or(0);
    question.rtol = real_option(call, "rtol").value_or(0);
    inquire(call, range, question, reference);
}

} // namespace

Handlers analysis_handlers() {
    return {{"stats", run_stats}, {"histogram", run_histogram}, {"find", run_find}, {"compare", run_compare}};
}

Answer Interpreter::query(const Query& request) {
    try {
        std::vector<std::shared_ptr<void>> marks;
        std::map<std::string, AnyBuffer> used;
        const auto subject_of = [&](const Stretch& stretch) {
            marks.push_back(names_->mark_queried(stretch.name));
            return inspect::Subject(used.emplace(stretch.name, names_->buffers.at(stretch.name).buffer).first->second,
                                    stretch);
        };
        inspect::Inquiry inquiry{subject_of(request.subject), request.question, std::nullopt, request.cells};
        if (const auto* comparison = std::get_if<AskComparison>(&request.question)) {
            inquiry.reference = subject_of(comparison->reference);
        }
        return inspect::look(inquiry, request.force, [&] {
            return !(current_observer() && current_observer()->cancelled()) &&
                   std::ranges::all_of(used, [&](const auto& entry) {
                       const std::optional<NamedBuffer> named = names_->buffers.find(entry.first);
                       return named && named->buffer == entry.second;
                   });
        });
    } catch (...) {
        return {.reason = current_failure().message};
    }
}

} // namespace bufscope
