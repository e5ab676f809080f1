// Compares bytes as the values that kernels wrote there. A type never comes from how the bytes look.
#pragma once

#include "replay/recording.hpp"
#include "replay/replay.hpp"

namespace bufscope::replay {

/// What some bytes hold. Without a type they are compared as bytes.
struct Element {
    std::optional<Type> type = {};
    /// For the channel of a normalized image: the integer that a kernel sees as 1.
    double unit = 0;

    Type lane() const { return {type.value_or(Type{}).scalar}; }
    /// The tolerance for its lanes as they are stored. Integers have none.
    Tolerance allowed(const Tolerance& tolerance) const;
};

/// A lane that differs.
struct WrongLane {
    std::uint64_t offset_bytes = 0; ///< In the root.
    std::uint64_t packed = 0;       ///< In the bytes that were compared.
    Element element = {};
    std::uint64_t same_bytes = 0; ///< How far lanes of this type go on from here, without a gap or padding.
};

/// Throws `unsupported` for a format that scripts do not have.
Element image_element(const capture::Memory::Image& captured);
/// Compares the `same_bytes` of `run`, which all hold its element.
void for_each_wrong_lane(const WrongLane& run, const Tolerance& tolerance, std::string_view actual,
                         std::string_view expected, const std::function<void(const WrongLane&)>& visit);

class Comparison {
public:
    Comparison(const Process& process, Tolerance tolerance) : process_(process), tolerance_(tolerance) {}

    /// Notes the types of what a step writes. `parameters` are those of its kernel, if the compiler has told them.
    void follow(const Step& step, std::span<const KernelParameter> parameters);
    void forget(Id root) { elements_.erase(root); }
    /// Both have the place's bytes without its gaps.
    void for_each_wrong(const Place& place, std::string_view actual, std::string_view expected,
                        const std::function<void(const WrongLane&)>& visit) const;

private:
    /// Each holds from its offset up to the next.
    using Elements = std::map<std::uint64_t, Element>;

    const Elements& elements_of(Id root) const;
    void assign(Id root, std::uint64_t start, std::uint64_t end, const Element& element);
    void follow_copy(const Place& source, const Place& target);
    Element argument_element(const Step& step, const capture::Work::Use& use,
                             std::span<const KernelParameter> parameters) const;

    const Process& process_;
    Tolerance tolerance_;
    std::map<Id, Elements> elements_;
};

} // namespace bufscope::replay
