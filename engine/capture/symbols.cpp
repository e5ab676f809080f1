#include "capture/symbols.hpp"

#include <boost/core/demangle.hpp>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <filesystem>

namespace bufscope::capture {
namespace {

std::string readable(const char* symbol) {
    const std::string name = symbol != nullptr ? symbol : "";
    return name.starts_with("_Z") ? boost::core::demangle(symbol) : name;
}

std::shared_ptr<Dwfl> open_module(const std::string& path) {
    // The standard search for debug files would also ask servers on the network.
    static const Dwfl_Callbacks callbacks{nullptr, dwfl_build_id_find_debuginfo, dwfl_offline_section_address, nullptr};
    std::shared_ptr<Dwfl> session(dwfl_begin(&callbacks), dwfl_end);
    dwfl_report_elf(session.get(), "", path.c_str(), -1, 0, true);
    dwfl_report_end(session.get(), nullptr, nullptr);
    return session;
}

/// Clang leaves out the table by which libdw would find it.
Dwarf_Die* unit_at(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
    Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
    if (unit != nullptr && dwarf_haspc(unit, address - bias) > 0) {
        return unit;
    }
    for (unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
        if (dwarf_haspc(unit, address - bias) > 0) {
            break;
        }
    }
    return unit;
}

const char* text_attribute(Dwarf_Die* entry, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

Dwarf_Word number_attribute(Dwarf_Die* entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
    return number;
}

std::string full_path(Dwarf_Die* unit, const char* file) {
    const char* folder = text_attribute(unit, DW_AT_comp_dir);
    return file == nullptr ? "" : (std::filesystem::path(folder != nullptr ? folder : "") / file).lexically_normal();
}

/// The inlined calls that have this address, the outermost first.
void add_inlined_calls(Dwarf_Die* parent, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
    Dwarf_Die child;
    for (int status = dwarf_child(parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
        if (dwarf_haspc(&child, address) > 0) {
            if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) {
                calls.push_back(child);
            }
            add_inlined_calls(&child, address, calls);
            return;
        }
        if (dwarf_tag(&child) == DW_TAG_namespace) {
            add_inlined_calls(&child, address, calls);
        }
    }
}

} // namespace

Stack Symbols::resolve(const Stack& stack) {
    Stack resolved;
    for (const Frame& frame : stack.frames) {
        std::vector<Frame>& known = known_[frame];
        if (known.empty()) {
            known = frame.module.empty() ? std::vector{frame} : resolve(frame);
        }
        std::ranges::copy(known, std::back_inserter(resolved.frames));
    }
    return resolved;
}

std::vector<Frame> Symbols::resolve(const Frame& frame) {
    std::shared_ptr<Dwfl>& session = modules_[frame.module];
    session = session ? session : open_module(frame.module);
    Dwfl_Module* module = dwfl_addrmodule(session.get(), frame.offset);
    std::vector frames{frame};
    if (module == nullptr) {
        return frames;
    }
    Dwarf_Addr bias = 0;
    if (Dwarf_Die* unit = unit_at(module, frame.offset, bias)) {
        Dwarf_Line* line = dwarf_getsrc_die(unit, frame.offset - bias);
        int number = 0;
        dwarf_lineno(line, &number);
        frames[0].file = full_path(unit, dwarf_linesrc(line, nullptr, nullptr));
        frames[0].line = static_cast<std::uint64_t>(number);
        Dwarf_Files* files = nullptr;
        dwarf_getsrcfiles(unit, &files, nullptr);
        std::vector<Dwarf_Die> calls;
        add_inlined_calls(unit, frame.offset - bias, calls);
        std::ranges::reverse(calls);
        for (Dwarf_Die& call : calls) {
            const char* symbol = text_attribute(&call, DW_AT_linkage_name);
            frames.back().function = readable(symbol != nullptr ? symbol : text_attribute(&call, DW_AT_name));
            const char* file = dwarf_filesrc(files, number_attribute(&call, DW_AT_call_file), nullptr, nullptr);
            frames.push_back(
                {"", full_path(unit, file), number_attribute(&call, DW_AT_call_line), frame.module, frame.offset});
        }
    }
    GElf_Off inside = 0;
    GElf_Sym symbol;
    const char* name = dwfl_module_addrinfo(module, frame.offset, &inside, &symbol, nullptr, nullptr, nullptr);
    frames.back().function = name != nullptr && inside < symbol.st_size ? readable(name) : "";
    return frames;
}

} // namespace bufscope::capture
