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

/// Every stack ends in the C library, whose debug file would take longer to unpack than many programs run.
int find_debug_file(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base, const char* path,
                    const char* link, GElf_Word checksum, char** found) {
    const std::string file = std::filesystem::path(path != nullptr ? path : "").filename();
    // The standard search would also ask servers on the network.
    return file.starts_with("libc.so") || file.starts_with("ld-linux")
               ? -1
               : dwfl_build_id_find_debuginfo(module, data, name, base, path, link, checksum, found);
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

/// Things with ranges of addresses. libdw's own searches go through a whole module for each address.
template <class T>
class AddressIndex {
public:
    void add(Dwarf_Addr start, Dwarf_Addr end, T item) {
        if (start < end) {
            ranges_.push_back({start, end, item});
        }
    }
    /// Among those with one start, the last to have been added wins.
    void sort() { std::ranges::stable_sort(ranges_, {}, &Range::start); }
    T* find(Dwarf_Addr address) {
        constexpr int most_nested = 8;
        auto range = std::ranges::upper_bound(ranges_, address, {}, &Range::start);
        for (int tried = 0; tried < most_nested && range != ranges_.begin(); ++tried) {
            if (address < (--range)->end) {
                return &range->item;
            }
        }
        return nullptr;
    }

private:
    struct Range {
        Dwarf_Addr start, end;
        T item;
    };

    std::vector<Range> ranges_;
};

class Symbols::Module {
public:
    explicit Module(const std::string& path) {
        Dwfl_Module* module = dwfl_report_elf(session_.get(), "", path.c_str(), -1, 0, true);
        dwfl_report_end(session_.get(), nullptr, nullptr);
        if (module == nullptr) {
            return;
        }
        // A table has its local symbols first, so a global name wins over its local aliases.
        for (int i = 1, count = dwfl_module_getsymtab(module); i < count; ++i) {
            GElf_Sym symbol;
            GElf_Addr start = 0;
            const char* name = dwfl_module_getsym_info(module, i, &symbol, &start, nullptr, nullptr, nullptr);
            const int type = name != nullptr && symbol.st_shndx != SHN_UNDEF ? GELF_ST_TYPE(symbol.st_info) : STT_FILE;
            if (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) {
                functions_.add(start, start + symbol.st_size, name);
            }
        }
        functions_.sort();
        // Clang leaves out the table of the units' addresses.
        for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias_)) != nullptr;) {
            Dwarf_Addr base = 0, start = 0, end = 0;
            for (std::ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
                units_.add(start, start != 0 ? end : 0, *unit); // Code that the linker dropped is at 0.
            }
        }
        units_.sort();
    }

    std::vector<Frame> resolve(const Frame& frame) {
        std::vector frames{frame};
        const Dwarf_Addr address = frame.offset - bias_;
        if (Dwarf_Die* unit = units_.find(address)) {
            Dwarf_Line* line = dwarf_getsrc_die(unit, address);
            int number = 0;
            dwarf_lineno(line, &number);
            frames[0].file = full_path(unit, dwarf_linesrc(line, nullptr, nullptr));
            frames[0].line = static_cast<std::uint64_t>(number);
            Dwarf_Files* files = nullptr;
            dwarf_getsrcfiles(unit, &files, nullptr);
            std::vector<Dwarf_Die> calls;
            add_inlined_calls(unit, address, calls);
            std::ranges::reverse(calls);
            for (Dwarf_Die& call : calls) {
                const char* symbol = text_attribute(&call, DW_AT_linkage_name);
                frames.back().function = readable(symbol != nullptr ? symbol : text_attribute(&call, DW_AT_name));
                const char* file = dwarf_filesrc(files, number_attribute(&call, DW_AT_call_file), nullptr, nullptr);
                frames.push_back(
                    {"", full_path(unit, file), number_attribute(&call, DW_AT_call_line), frame.module, frame.offset});
            }
        }
        const char* const* name = functions_.find(frame.offset);
        frames.back().function = readable(name != nullptr ? *name : nullptr);
        return frames;
    }

private:
    static constexpr Dwfl_Callbacks callbacks{nullptr, find_debug_file, dwfl_offline_section_address, nullptr};

    std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_{dwfl_begin(&callbacks), dwfl_end};
    AddressIndex<const char*> functions_;
    AddressIndex<Dwarf_Die> units_;
    Dwarf_Addr bias_ = 0;
};

std::vector<Frame> Symbols::resolve(const Frame& frame) {
    if (frame.module.empty()) {
        return {frame};
    }
    std::shared_ptr<Module>& module = modules_[frame.module];
    module = module ? module : std::make_shared<Module>(frame.module);
    return module->resolve(frame);
}

} // namespace bufscope::capture
