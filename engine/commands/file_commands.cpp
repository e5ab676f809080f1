#include "commands/parameters.hpp"

namespace bufscope {

// clang-format off
std::vector<Description> file_commands() {
    const std::string group = "Files";
    const Parameter via = choice("via", {"auto", "driver", "staged"}, "The route between the host and the buffer");
    return {
        {"load", group, "Makes a buffer from a file.", "load a weights.npy",
         {{"NAME", Role::new_name, "The new name"},
          {"FILE", Role::file, "`.npy`, `.npz`, `.safetensors`, text (`.csv`, `.tsv`, `.txt`), or else raw"}},
         {option("type", Role::type, "The element type: it names raw bytes and void types, and converts numbers that fit"),
          choice("format", {"auto", "raw", "text", "npy", "npz", "safetensors"}, "The format, if not the extension's"),
          option("array", Role::text, "The array in an `.npz` or `.safetensors` file that has several"),
          option("skip", Role::amount, "What to pass over first: bytes (`16B`), or else elements or lines of text"),
          choice("endian", {"little", "big"}, "A raw file's byte order"),
          option("shape", Role::amount, "A raw file's shape, or how much of it to load"),
          option("column", Role::text, "Columns of text by name or by number from 0, separated by commas"),
          choice("header", {"auto", "yes", "no"}, "Whether a text's first row names its columns"),
          choice("delimiter", {"auto", "comma", "semicolon", "tab", "space", "bar", "none"}, "A text's column separator"),
          choice("decimal", {"auto", "point", "comma"}, "A text's decimal mark"),
          choice("empty", {"auto", "nan", "skip"}, "What a text's rows of only empty cells are"),
          option("on", Role::device, "The device"),
          option("kind", Role::kind, "The kind of memory"),
          choice("kernel", {"rw", "read", "write"}, "What kernels may do with it"),
          choice("host", {"rw", "read", "write", "none"}, "What `read`, `write` and `map` may do with it"),
          option("guard", Role::amount, "At least this much checked memory on both sides"),
          via}},
        {"save", group, "Writes a range to a file, whole or not at all.", "save a result.npy",
         {{"RANGE", Role::range, "The elements"},
          {"FILE", Role::file, "`.npy`, `.safetensors`, text (`.csv`, `.tsv`, `.txt`), or else raw"}},
         {choice("overwrite", {"no", "yes"}, "Whether an existing file may change. A `.safetensors` file keeps its other tensors"),
          option("type", Role::type, "Convert to this type. Every value must fit it, apart from rounding"),
          choice("endian", {"little", "big"}, "The byte order of a raw or `.npy` file"),
          option("array", Role::text, "The tensor's name in a `.safetensors` file; by default the buffer's"),
          via},
         true},
    };
}
// clang-format on

} // namespace bufscope
