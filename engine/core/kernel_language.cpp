#include "core/kernel_language.hpp"

#include "core/source_tokens.hpp"

namespace bufscope {

Language language_of(std::string_view source, const BuildOptions& options, Language otherwise) {
    bool cuda = false, opencl = false;
    std::string previous;
    const auto see = [&](const std::string& word) {
        cuda = cuda || word == "__global__";
        // Many a CUDA kernel is called `kernel`.
        opencl = opencl || word == "__kernel" || (previous == "kernel" && (word == "void" || word == "__attribute__"));
        previous = word;
    };
    for (const SourceToken& token : source_tokens(source)) {
        see(token.text);
        for (const std::string& word : token.directive) {
            see(word);
        }
    }
    return options.language.value_or(cuda == opencl ? otherwise : cuda ? Language::cuda : Language::opencl);
}

} // namespace bufscope
