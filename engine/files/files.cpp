#include "files/files.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "files/formats.hpp"
#include "files/table.hpp"

#include <algorithm>
#include <map>

namespace bufscope::files {
namespace {

/// The readers say what is wrong and where. This says in which file.
template <class Work>
auto naming_file(const std::filesystem::path& path, const Work& work) {
    try {
        return work();
    } catch (const Error& error) {
        if (error.code() == ErrorCode::cancelled) {
            throw;
        }
        refuse(error.code(), "{}: {}", quote(path.filename().string()), error.what());
    }
}

class NamedSource : public ArraySource {
public:
    NamedSource(std::filesystem::path path, std::unique_ptr<ArraySource> inner)
        : path_(std::move(path)), inner_(std::move(inner)) {}

    const ArrayInfo& info() const override { return inner_->info(); }
    Block next() override {
        return naming_file(path_, [this] { return inner_->next(); });
    }

private:
    std::filesystem::path path_;
    std::unique_ptr<ArraySource> inner_;
};

const std::map<std::string_view, std::pair<std::vector<Format>, std::string_view>>& option_formats() {
    static const std::map<std::string_view, std::pair<std::vector<Format>, std::string_view>> table{
        {"array", {{Format::npz, Format::safetensors}, ".npz and .safetensors files"}},
        {"endian", {{Format::raw}, "raw files"}},
        {"shape", {{Format::raw}, "raw files"}},
        {"skip", {{Format::raw, Format::text}, "raw files and text"}},
        {"column", {{Format::text}, "text"}},
        {"header", {{Format::text}, "text"}},
        {"delimiter", {{Format::text}, "text"}},
        {"decimal", {{Format::text}, "text"}}};
    return table;
}

char mark_named(const std::string& name) {
    static const std::map<std::string, char> marks{{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'},
                                                   {"space", ' '}, {"bar", '|'},       {"point", '.'}};
    return marks.at(name);
}

} // namespace

Format format_of(const std::filesystem::path& path) {
    static const std::map<std::string, Format> formats{
        {".npy", Format::npy},  {".npz", Format::npz},  {".safetensors", Format::safetensors},
        {".csv", Format::text}, {".tsv", Format::text}, {".txt", Format::text}};
    const auto found = formats.find(to_lower(path.extension().string()));
    return found != formats.end() ? found->second : Format::raw;
}

bool loads_with(Format format, std::string_view option) {
    const auto found = option_formats().find(option);
    return found == option_formats().end() || std::ranges::count(found->second.first, format) != 0;
}

LoadOptions LoadOptions::parse(Format format, const OptionList& options) {
    LoadOptions parsed;
    for (const auto& [key, value] : options) {
        if (!loads_with(format, key)) {
            refuse(ErrorCode::bad_value, "{}= is for {}, and the extension says that this is none: leave it out", key,
                   option_formats().at(key).second);
        }
        if (key == "type") {
            parsed.type = Type::parse(value);
        } else if (key == "shape") {
            parsed.shape = value;
        } else if (key == "array") {
            parsed.array = value;
        } else if (key == "column") {
            parsed.column = value;
        } else if (key == "skip") {
            parsed.skip = Amount::parse(value);
        } else if (key == "endian") {
            parsed.big_endian = value == "big";
        } else if (key == "header" && value != "auto") {
            parsed.header = value == "yes";
        } else if (key == "delimiter" && value != "auto") {
            parsed.delimiter = mark_named(value);
        } else if (key == "decimal" && value != "auto") {
            parsed.decimal = mark_named(value);
        }
    }
    return parsed;
}

std::unique_ptr<ArraySource> open_array(const std::filesystem::path& path, const LoadOptions& options) {
    auto file = std::make_unique<InputFile>(path);
    return std::make_unique<NamedSource>(path, naming_file(path, [&] {
                                             if (file->size() == 0) {
                                                 refuse(ErrorCode::bad_file,
                                                        "the file is empty, and a buffer needs at least one element");
                                             }
                                             switch (format_of(path)) {
                                             case Format::npy:
                                                 return open_npy(std::move(file), options);
                                             case Format::npz:
                                                 return open_npz(*file, options);
                                             case Format::safetensors:
                                                 return open_safetensors(std::move(file), options);
                                             case Format::text:
                                                 return open_text(std::move(file), options);
                                             default:
                                                 return open_raw(std::move(file), options);
                                             }
                                         }));
}

std::vector<std::string> list_parts(const std::filesystem::path& path, const LoadOptions& options) {
    InputFile file(path);
    return naming_file(path, [&] {
        switch (format_of(path)) {
        case Format::npz:
            return list_npz(file);
        case Format::safetensors:
            return list_safetensors(file);
        case Format::text:
            return find_heading(file, options).names;
        default:
            return std::vector<std::string>();
        }
    });
}

std::string read_start(const std::filesystem::path& path, std::size_t bytes) {
    return InputFile(path).text(0, bytes);
}

std::string list_names(std::span<const std::string> names) {
    std::string list;
    std::size_t shown = 0;
    for (; shown < names.size() && list.size() + names[shown].size() < 160; ++shown) {
        list += (shown == 0 ? "" : ", ") + quote(names[shown]);
    }
    return shown == names.size() ? list
           : shown == 0          ? fmt::format("{} long names", names.size())
                                 : fmt::format("{} and {} more", list, names.size() - shown);
}

std::size_t choose_array(std::span<const std::string> names, const std::optional<std::string>& wanted) {
    if (names.empty()) {
        refuse(ErrorCode::bad_file, "it holds no arrays");
    }
    if (!wanted && names.size() > 1) {
        refuse(ErrorCode::bad_file, "it holds {} arrays: choose with array= from {}", names.size(), list_names(names));
    }
    const auto found = wanted ? std::ranges::find(names, *wanted) : names.begin();
    if (found == names.end()) {
        const std::string nearest = names.size() <= 4096 ? suggestion(*wanted, names) : "";
        refuse(ErrorCode::bad_file, "it has no array {}{}", quote(*wanted),
               nearest.empty() || names.size() <= 4 ? ": choose from " + list_names(names) : nearest);
    }
    return static_cast<std::size_t>(found - names.begin());
}

} // namespace bufscope::files
