#include "export/private_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace bufscope::code {

PrivateData::Lines& PrivateData::sources_of(const Use& use) {
    const outline::Root* root = use.part.buffer->root.get();
    while (root->over) {
        root = root->over->buffer->root.get();
    }
    return sources_[root->id];
}

void PrivateData::check_expectation(const Step& step, const Effect& effect) {
    const Lines &own = sources_of(effect.uses.front()), &reference = sources_of(effect.uses.back());
    if (own.empty() && reference.empty()) {
        return;
    }
    // Two results of the same generated values can still be compared.
    if (effect.uses.size() == 2 && own == reference && step.command.option("finite") != "yes") {
        compared_.insert(step.line);
        return;
    }
    throw ProgramError({ErrorCode::unsupported,
                        fmt::format("this expectation depends on the file of line {}, and a reproducer has generated "
                                    "values in its place. Add --include-data if the file's values may be published",
                                    *(own.empty() ? reference : own).begin())},
                       step.line);
}

void PrivateData::follow(const Step& step, const Effect& effect) {
    const std::string& op = step.command.op;
    Lines read;
    if (op == "load") {
        (step.file->seed ? replaced_ : step.file->contents ? carried_ : attached_).insert(step.line);
        read = step.file->seed ? Lines{step.line} : Lines{};
    } else if (op == "save") {
        saves_.insert(step.line);
    } else if (op == "expect") {
        check_expectation(step, effect);
    }
    for (const Use& use : effect.uses) {
        if (!use.writes || op == "launch") {
            read.insert(sources_of(use).begin(), sources_of(use).end());
        }
    }
    for (const Use& use : effect.uses) {
        if (!use.writes || op == "map" || op == "unmap") {
            continue;
        }
        if (const outline::Root& root = *use.part.buffer->root;
            !root.over && use.footprints == std::vector{Footprint{0, root.bytes}} && !step.command.unchecked) {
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

void remove_paths(Command& command) {
    if (command.op == "load" || command.op == "save") {
        static const std::set<std::string_view> kept{"on",    "kind", "kernel", "host", "guard",
                                                     "pitch", "via",  "queue",  "after"};
        command.arguments = {command.arguments.empty() ? "" : command.arguments[0], "FILE"};
        std::erase_if(command.options, [](const auto& option) { return !kept.contains(option.first); });
    } else if (command.op == "kernel" && command.arguments.size() > 1) {
        command.arguments[1] = std::filesystem::path(command.arguments[1]).filename().string();
    }
}

} // namespace bufscope::code
