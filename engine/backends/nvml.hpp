// NVIDIA's management library, which needs no context on a card. It is opened at run time, and finds a card by its PCI
// address, so it serves CUDA and OpenCL alike. For any other device, and without the library, all is unknown.
#pragma once

#include "backends/raw.hpp"

#include <bufscope/facts.hpp>

namespace bufscope::backend {

class NvmlCard {
public:
    explicit NvmlCard(const DeviceInfo& info);

    /// The device is a MIG instance: a part of the card, with a share of its memory and bandwidth.
    bool is_instance() const { return is_instance_; }
    /// These are the device's own, or unknown.
    std::optional<std::uint64_t> free_bytes() const;
    bool exclusive() const;
    /// Since the driver was loaded.
    std::optional<std::uint64_t> ecc_errors(bool corrected) const;
    /// How many processes have it open for the kind of work that `query` lists.
    unsigned processes(const char* query) const;

    /// Whether ECC is on.
    std::optional<bool> corrects_errors() const;
    /// A figure of the whole card. Zero if it does not tell.
    template <class T, class... Keys>
    T ask(const char* name, Keys... keys) const {
        T value{};
        return card_ != nullptr && call(name, card_, keys..., &value) == success ? value : T{};
    }

private:
    static constexpr int success = 0, function_not_found = 13;

    static void* find(const char* name);
    template <class... Parameters>
    static int call(const char* name, Parameters... arguments) {
        const auto function = reinterpret_cast<int (*)(Parameters...)>(find(name));
        return function != nullptr ? RecordedCall(name, {raw_value(arguments)...}).returns(function(arguments...))
                                   : function_not_found;
    }

    void* card_ = nullptr;
    void* device_ = nullptr; ///< The card, or the instance.
    bool is_instance_ = false;
};

} // namespace bufscope::backend
