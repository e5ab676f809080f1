#include "core/kernel_language.hpp"

#include <algorithm>
#include <cctype>

namespace bufscope {

Language language_of(std::string_view source, const BuildOptions& options, Language otherwise) {
    const auto in_name = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
    bool cuda = false, opencl = false;
    for (std::string_view previous; !source.empty();) {
        std::size_t length = std::ranges::find_if_not(source, in_name) - source.begin();
        if (const std::string_view word = source.substr(0, length); !word.empty()) {
            cuda = cuda || word == "__global__";
            // Many a CUDA kernel is called `kernel`.
            opencl =
                opencl || word == "__kernel" || (previous == "kernel" && (word == "void" || word == "__attribute__"));
            previous = word;
        } else if (source.starts_with("//") || source.starts_with("/*")) {
            length = source.find(source[1] == '/' ? "\n" : "*/", 2);
        } else if (std::isspace(static_cast<unsigned char>(source[0])) == 0) {
            previous = {};
        }
        source.remove_prefix(std::clamp<std::size_t>(length, 1, source.size()));
    }
    return options.language.value_or(cuda == opencl ? otherwise : cuda ? Language::cuda : Language::opencl);
}

} // namespace bufscope
