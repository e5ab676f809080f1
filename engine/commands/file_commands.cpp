#include "commands/parameters.hpp"

namespace bufscope {

// clang-format off
std::vector<Description> file_commands() {
    const std::string group = "Files";
    const Parameter via = choice(&Op::via, "via", {{"auto", Route::automatic}, {"driver", Route::driver}, {"staged", Route::staged}},
                                 "The route between the host and the buffer");
    return {
        {op::Load{}, "load", group, "Makes a buffer from a file.", "load a weights.npy",
         {new_name(into(&op::Load::name)),
          argument(into(&op::Load::file), "FILE", Role::file, "`.npy`, `.npz`, `.safetensors`, text (`.csv`, `.tsv`, `.txt`), or else raw")},
         all_of({{option(nullptr, "type", Role::type, "The element type: it names raw bytes and void types, and converts numbers that fit"),
          choice(nullptr, "format", {"auto", "raw", "text", "npy", "npz", "safetensors"}, "The format, if not the extension's"),
          option(nullptr, "array", Role::text, "The array in an `.npz` or `.safetensors` file that has several"),
          option(nullptr, "skip", Role::amount, "What to pass over first: bytes (`16B`), or else elements or lines of text"),
          choice(nullptr, "endian", {"little", "big"}, "A raw file's byte order"),
          option(nullptr, "shape", Role::amount, "A raw file's shape, or how much of it to load"),
          option(nullptr, "column", Role::text, "Columns of text by name or by number from 0, separated by commas"),
          choice(nullptr, "header", {"auto", "yes", "no"}, "Whether a text's first row names its columns"),
          choice(nullptr, "delimiter", {"auto", "comma", "semicolon", "tab", "space", "bar", "none"}, "A text's column separator"),
          choice(nullptr, "decimal", {"auto", "point", "comma"}, "A text's decimal mark"),
          choice(nullptr, "empty", {"auto", "nan", "skip"}, "What a text's rows of only empty cells are")},
          placement_options(), {via}})},
        {op::Save{}, "save", group, "Writes a range to a file, whole or not at all.", "save a result.npy",
         {argument(into(&op::Save::range), "RANGE", Role::range, "The elements", Use::reads),
          argument(into(&op::Save::file), "FILE", Role::file, "`.npy`, `.safetensors`, text (`.csv`, `.tsv`, `.txt`), or else raw")},
         {choice(nullptr, "overwrite", {"no", "yes"}, "Whether an existing file may change. A `.safetensors` file keeps its other tensors"),
          option(into(&op::Save::type), "type", Role::type, "Convert to this type. Every value must fit it, apart from rounding"),
          choice(nullptr, "endian", {"little", "big"}, "The byte order of a raw or `.npy` file"),
          option(nullptr, "array", Role::text, "The tensor's name in a `.safetensors` file; by default the buffer's"),
          via},
         Description::Nature::acts_outside_worker},
    };
}
// clang-format on

} // namespace bufscope
