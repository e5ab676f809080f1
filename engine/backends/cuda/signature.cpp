#include "backends/cuda/signature.hpp"

#include <boost/core/demangle.hpp>
#include <fmt/core.h>

namespace bufscope::backend::cuda {

std::string_view signature_probe_source() {
    return R"(

template <class, unsigned long long> struct bufscope_parameter {};
template <class...> struct bufscope_list {};
template <class> struct bufscope_signature;
template <class... bufscope_types> struct bufscope_signature<void (*)(bufscope_types...)> {
    typedef bufscope_list<bufscope_parameter<bufscope_types, sizeof(bufscope_types)>...> bufscope_type;
};
template <class> __global__ void bufscope_probe() {}
)";
}

std::string signature_probe_name(const std::string& entry) {
    return fmt::format("bufscope_probe<bufscope_signature<decltype(&{})>::bufscope_type>", entry);
}

KernelParameters probed_parameters(const char* symbol) {
    // "void bufscope_probe<bufscope_list<bufscope_parameter<float const*, 8ull>, bufscope_parameter<int, 4ull> > >()"
    const std::string name = boost::core::demangle(symbol);
    constexpr std::string_view marker = "bufscope_parameter<";
    if (name.find("bufscope_list<") == std::string::npos) {
        return std::nullopt;
    }
    std::vector<KernelParameter> parameters;
    for (std::size_t at = name.find(marker); at != std::string::npos;) {
        const std::size_t start = at + marker.size();
        at = name.find(marker, start);
        const std::size_t comma = name.rfind(',', name.rfind("ull>", at));
        const std::uint64_t bytes = std::stoull(name.substr(comma + 1));
        KernelParameter parameter = parameter_of_type(name.substr(start, comma - start), Language::cuda);
        if (parameter.form != KernelParameter::Form::pointer && parameter.bytes != bytes) {
            parameter = {"", parameter.declared, KernelParameter::Form::structure, std::nullopt, bytes};
        }
        parameters.push_back(std::move(parameter));
    }
    return parameters;
}

} // namespace bufscope::backend::cuda
