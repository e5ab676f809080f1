// Every operation throws Error if it is refused, and has then changed nothing.
#pragma once

#include <bufscope/any_buffer.hpp>
#include <bufscope/kernel_facts.hpp>

namespace bufscope {

namespace detail {
struct KernelState;
} // namespace detail

/// Host memory, in the host's byte order, to and from the start of a range. Without blocking, it must stay valid
/// and untouched until the event has ended.
Event write_bytes(const AnyBuffer& target, std::span<const std::byte> source, const How& how = {});
Event read_bytes(const AnyBuffer& source, std::span<std::byte> target, const How& how = {});

/// The same with a host or pinned buffer of the same scalar type, or of `u8`. The target only needs the room.
Event write(const AnyBuffer& target, const AnyBuffer& host_source, const How& how = {});
Event read(const AnyBuffer& source, const AnyBuffer& host_target, const How& how = {});

/// Repeats a pattern of whole elements, which must divide the range. The pattern is copied.
Event fill_bytes(const AnyBuffer& target, std::span<const std::byte> pattern, const How& how = {});
Event generate(const AnyBuffer& target, Data data, std::uint64_t seed = 0, const How& how = {});

struct Copied {
    Event event;
    std::uint64_t end = 0; ///< The index in the (last) target after the last element written.
};

struct CopyPair {
    AnyBuffer source, target;
};

/// Between any devices, to the start of the target, which only needs the room. Different scalar types convert lane by
/// lane: to a float to nearest even; float to integer truncating and saturating, NaN as 0; integers wrapping.
Copied copy(const AnyBuffer& source, const AnyBuffer& target, const How& how = {});
/// Several ranges as one operation. No target may overlap any source or another target.
Copied copy(std::span<const CopyPair> pairs, const How& how = {});
Event copy_rect(const AnyBuffer& source, const AnyBuffer& target, const Rect& rect, const How& how = {});

/// For managed memory. `where` is its own device or the host.
Event prefetch(const AnyBuffer& range, const Device& where, const How& how = {});
void advise(const AnyBuffer& range, Advice advice);

/// A buffer, a scalar or vector by value, a struct, local memory or a sampler.
struct KernelArgument {
    KernelArgument(AnyBuffer range) : form(KernelParameter::Form::pointer), buffer(std::move(range)) {}
    KernelArgument(Type value_type, std::span<const std::byte> lanes)
        : type(value_type), value(lanes.begin(), lanes.end()) {}
    template <class T>
        requires requires { TypeOf<T>::value; }
    KernelArgument(const T& given) : KernelArgument(type_of<T>, std::as_bytes(std::span(&given, 1))) {}
    KernelArgument(Sampler given) : form(KernelParameter::Form::sampler), sampler(given) {}

    /// A struct, laid out as the kernel has it, with its padding.
    static KernelArgument bytes(std::span<const std::byte> given);
    template <class T>
        requires std::is_trivially_copyable_v<T>
    static KernelArgument structure(const T& given) {
        return bytes(std::as_bytes(std::span(&given, 1)));
    }
    /// For an OpenCL kernel's `__local` pointer.
    static KernelArgument local(std::uint64_t size_bytes);

    KernelParameter::Form form = KernelParameter::Form::value;
    std::optional<AnyBuffer> buffer;
    Type type;
    std::vector<std::byte> value;
    std::uint64_t local_bytes = 0;
    Sampler sampler;
};

/// A CUDA kernel's `__constant__` variable, and the bytes that are copied to its start before a launch.
struct KernelConstant {
    std::string variable;
    AnyBuffer range;
};

/// Your own kernel, in OpenCL C or CUDA C++. If the device cannot compile its language, it is emulated on the CPU.
class Kernel {
public:
    /// Throws `bad-file`, with the build log in the message, if the source does not build; `no-such-name` if it lacks
    /// the entry; and `unsupported` if it must be emulated and cannot be.
    Kernel(const Device& device, const std::string& source, const std::string& entry, const BuildOptions& options = {});

    Device device() const;
    const std::string& entry() const;
    Language language() const;
    bool emulated() const;
    const std::string& build_log() const;
    /// Empty if the driver does not even tell their number.
    const std::optional<std::vector<KernelParameter>>& parameters() const;
    /// Throws `bad-value` for an argument that does not suit its parameter.
    Event launch(const std::vector<KernelArgument>& arguments, const Grid& grid, const How& how = {},
                 const std::vector<KernelConstant>& constants = {}) const;

private:
    friend detail::Inside;
    std::shared_ptr<const detail::KernelState> state_;
};

} // namespace bufscope
