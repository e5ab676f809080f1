#include "export/private_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace bufscope::code {

PrivateData::Lines& PrivateData::sources_of(const outline::RangeUse& use) {
    const outline::Root* root = use.part.buffer->root.get();
    while (root->over) {
        root = root->over->buffer->root.get();
    }
    return sources_[root->id];
}

void PrivateData::check_expectation(const Step& step, std::span<const outline::RangeUse> uses) {
    const Lines &own = sources_of(uses.front()), &reference = sources_of(uses.back());
    if (own.empty() && reference.empty()) {
        return;
    }
    // Two results of the same generated values can still be compared.
    if (uses.size() == 2 && own == reference && !step.op.as<op::Expect>()->finite) {
        compared_.insert(step.line);
        return;
    }
    throw ProgramError({ErrorCode::unsupported,
                        fmt::format("this expectation depends on the file of line {}, and a reproducer has generated "
                                    "values in its place. Add --include-data if the file's values may be published",
                                    *(own.empty() ? reference : own).begin())},
                       step.line);
}

void PrivateData::follow(const Step& step, std::span<const outline::RangeUse> uses) {
    const Op& op = step.op;
    Lines read;
    if (op.is<op::Load>()) {
        (step.file->seed ? replaced_ : step.file->contents ? carried_ : attached_).insert(step.line);
        read = step.file->seed ? Lines{step.line} : Lines{};
    } else if (op.is<op::Save>()) {
        saves_.insert(step.line);
    } else if (op.is<op::Expect>()) {
        check_expectation(step, uses);
    }
    for (const outline::RangeUse& use : uses) {
        if (!use.writes || op.is<op::Launch>()) {
            read.insert(sources_of(use).begin(), sources_of(use).end());
        }
    }
    for (const outline::RangeUse& use : uses) {
        if (!use.writes || op.is<op::Map, op::Unmap>()) {
            continue;
        }
        if (const outline::Root& root = *use.part.buffer->root;
            !root.over && use.footprints == std::vector{Footprint{0, root.bytes}} && !op.command.unchecked) {
            sources_of(use).clear();
        }
        sources_of(use).insert(read.begin(), read.end());
    }
}

std::vector<std::string> PrivateData::remarks() const {
    std::vector<std::string> remarks;
    for (const auto& [lines, remark] :
         {std::pair{&replaced_, "Generated values of the same type and shape replace the file that the script loads"},
          {&compared_, "Results of those generated values are compared, so the outcome may differ from the script's"},
          {&carried_, "This program contains the values of the file that the script loads"},
          {&attached_, "This program reads a file too large to include, from the folder that it runs in"},
          {&saves_, "No file is written where the script saves one"}}) {
        if (!lines->empty()) {
            remarks.push_back(fmt::format("{} (line {}).", remark, fmt::join(*lines, ", ")));
        }
    }
    if (!replaced_.empty()) {
        remarks.emplace_back("A fault that needs the real values will not show: export --include-data includes them.");
    }
    return remarks;
}

void remove_paths(Op& op) {
    std::vector<std::string>& words = op.command.arguments;
    if (op.is<op::Load, op::Save>()) {
        static const std::set<std::string_view> kept{"on",    "kind", "kernel", "host", "guard",
                                                     "pitch", "via",  "queue",  "after"};
        words = {words.empty() ? "" : words[0], "FILE"};
        std::erase_if(op.command.options, [](const auto& option) { return !kept.contains(option.first); });
    } else if (op.is<op::Kernel>() && words.size() > 1) {
        words[1] = std::filesystem::path(words[1]).filename().string();
    }
    if (auto* save = std::get_if<op::Save>(&op.body)) {
        *save = {save->range, "FILE"};
    }
}

} // namespace bufscope::code
