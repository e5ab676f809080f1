// Plain data about the user's kernels: how one is built, and what it takes.
#pragma once

#include <bufscope/type.hpp>

#include <optional>
#include <string>
#include <vector>

namespace bufscope {

enum class Language { opencl, cuda };

struct BuildOptions {
    /// The compiler's arguments, such as {"-DTILE=16", "-I", "inc"}.
    std::vector<std::string> arguments = {};
    /// If it is not given, the source's keywords decide, and otherwise the device.
    std::optional<Language> language = {};
};

struct KernelParameter {
    /// `local` is a pointer to local memory, and `structure` any value that has no `Type`.
    enum class Form { unknown, pointer, local, value, structure, image, sampler };

    std::string name;     ///< Empty if the compiler does not tell.
    std::string declared; ///< Its type in the kernel's language, such as "const float*". Empty likewise.
    Form form = Form::unknown;
    std::optional<Type> type = {};           ///< Of a value, or of what a pointer points to.
    std::optional<std::uint64_t> bytes = {}; ///< Of a value or a structure, with its padding.
    bool read_only = false;                  ///< It points to `const` or constant memory, or is a `read_only` image.
};

/// How an OpenCL kernel reads an image.
struct Sampler {
    enum class Addressing { none, clamp_to_edge, clamp, repeat, mirrored_repeat };

    bool normalized = false;
    Addressing addressing = Addressing::clamp_to_edge;
    bool linear = false; ///< It interpolates, rather than taking the nearest pixel.
};

} // namespace bufscope
