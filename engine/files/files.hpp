// Arrays in the user's files. Long work reports to the thread's observer, and can be cancelled through it.
#pragma once

#include "core/amount.hpp"
#include "core/array_stream.hpp"

#include <filesystem>

namespace bufscope::files {

enum class Format { raw, npy, npz, safetensors, text };

/// What a text's rows of only empty cells are: pandas writes a row of NaN as a spreadsheet writes an unused one.
enum class EmptyRows { nan, skip };

/// By extension, in any letter case.
Format format_of(const std::filesystem::path& path);
/// Whether `load` takes this option for such a file.
bool loads_with(Format format, std::string_view option);

using OptionList = std::vector<std::pair<std::string, std::string>>;

struct LoadOptions {
    /// Takes those of `load`'s options that concern the file, and refuses any that its format has no use for.
    static LoadOptions parse(Format by_extension, const OptionList& options);

    std::optional<Format> format; ///< In place of the extension's.
    std::optional<Type> type;
    std::optional<std::string> shape, array, column;
    Amount skip;
    bool big_endian = false;
    std::optional<char> delimiter, decimal;
    std::optional<bool> header;
    std::optional<EmptyRows> empty;
    /// For a preview: blocks are small, and a long text is judged by its start.
    bool glance = false;

    std::uint64_t bytes_per_block() const { return glance ? block_bytes / 32 : block_bytes; }
};

/// Checks all that a header shows, and reads text through once. Throws `bad-file` with the position and the cause,
/// `too-large` past a limit, or `bad-value` for an option that does not fit the file.
std::unique_ptr<ArraySource> open_array(const std::filesystem::path& path, const LoadOptions& options);

/// The names of an archive's arrays, or of a text's columns.
std::vector<std::string> list_parts(const std::filesystem::path& path, const LoadOptions& options);

/// The first bytes of a file, or all if it has fewer.
std::string read_start(const std::filesystem::path& path, std::size_t bytes);

/// Takes `save`'s options.
std::unique_ptr<ArraySink> create_array(const std::filesystem::path& path, const ArrayInfo& info,
                                        const OptionList& options);

} // namespace bufscope::files
