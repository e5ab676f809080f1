#include "session/properties/model/call_sheet.hpp"

#include "apis/calls.hpp"
#include "session/model/strings.hpp"

namespace bufscope::ui {

void add_calls(Sheet& sheet, const Result& result) {
    using Style = Sheet::Row::Style;
    std::vector<Sheet::Row> work, bookkeeping;
    for (const DriverCall& call : result.calls) {
        if (is_bookkeeping(call)) {
            bookkeeping.push_back({{}, to_qt(call_lines({&call, 1}).front()), Style::code});
            continue;
        }
        Sheet::Row row{to_qt(call.name), to_qt(to_text(call.outcome.value_or(CallOutcome{}))), Style::call};
        for (const auto& [name, value] : explain_arguments(call)) {
            row.arguments.emplace_back(to_qt(name), shortened(value));
        }
        work.push_back(std::move(row));
    }
    for (const std::string& line : call_lines({}, result.calls_left_out)) {
        work.push_back({{}, to_qt(line), Style::code});
    }
    for (const auto& [heading, rows] : {std::pair{"Driver calls", &work}, {"Timing and bookkeeping", &bookkeeping}}) {
        if (!rows->empty()) {
            sheet.add(Style::heading, heading);
            sheet.rows.insert(sheet.rows.end(), rows->begin(), rows->end());
        }
    }
}

} // namespace bufscope::ui
