#include "properties/model/call_sheet.hpp"

#include "export/call_text.hpp"
#include "session/strings.hpp"

namespace bufscope::ui {

void add_calls(Sheet& sheet, const std::vector<std::string>& calls) {
    using Style = Sheet::Row::Style;
    std::vector<Sheet::Row> work, bookkeeping;
    for (const std::string& line : calls) {
        const ExplainedCall call = explain_call(line);
        if (call.is_bookkeeping || call.function.empty()) {
            (call.is_bookkeeping ? bookkeeping : work).push_back({{}, to_qt(line), Style::code});
            continue;
        }
        Sheet::Row row{to_qt(call.function), to_qt(call.result), Style::call};
        for (const auto& [name, value] : call.arguments) {
            row.arguments.emplace_back(to_qt(name), shortened(value));
        }
        work.push_back(std::move(row));
    }
    for (const auto& [heading, rows] : {std::pair{"Driver calls", &work}, {"Timing and bookkeeping", &bookkeeping}}) {
        if (!rows->empty()) {
            sheet.add(Style::heading, heading);
            sheet.rows.insert(sheet.rows.end(), rows->begin(), rows->end());
        }
    }
}

} // namespace bufscope::ui
