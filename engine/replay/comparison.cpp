#include "replay/comparison.hpp"

#include "core/kernel_parameters.hpp"
#include "core/values.hpp"
#include "replay/images.hpp"

#include <cmath>
#include <cstring>

namespace bufscope::replay {
namespace {

template <class T>
T lane_at(const char* bytes) {
    T value{};
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

double half_value(std::uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31 ? (fraction == 0 ? INFINITY : NAN)
                                       : std::ldexp(fraction + (exponent == 0 ? 0 : 1024), std::max(exponent, 1) - 25);
    return bits >> 15 != 0 ? -size : size;
}

/// Only for OpenCL's floats, and the channels of normalized images.
double lane_value(Scalar scalar, const char* bytes) {
    using enum Scalar;
    return scalar == f64   ? lane_at<double>(bytes)
           : scalar == f32 ? lane_at<float>(bytes)
           : scalar == f16 ? half_value(lane_at<std::uint16_t>(bytes))
           : scalar == u16 ? lane_at<std::uint16_t>(bytes)
           : scalar == i16 ? lane_at<std::int16_t>(bytes)
           : scalar == u8  ? static_cast<double>(lane_at<std::uint8_t>(bytes))
                           : static_cast<double>(lane_at<std::int8_t>(bytes));
}

bool lanes_agree(const Element& element, const Tolerance& tolerance, const char* actual, const char* expected) {
    const Type lane = element.lane();
    if (const bool same = std::memcmp(actual, expected, lane.bytes()) == 0;
        same || (!is_float(lane.scalar) && element.unit == 0)) {
        return same;
    }
    const double value = lane_value(lane.scalar, actual), reference = lane_value(lane.scalar, expected);
    const auto [atol, rtol] = element.allowed(tolerance);
    return std::isfinite(value) && std::isfinite(reference)
               ? std::abs(value - reference) <= atol + rtol * std::abs(reference)
               : value == reference || (std::isnan(value) && std::isnan(reference));
}

} // namespace

Tolerance Element::allowed(const Tolerance& tolerance) const {
    return unit != 0                 ? Tolerance{tolerance.atol * unit, tolerance.rtol}
           : is_float(lane().scalar) ? tolerance
                                     : Tolerance{};
}

Element image_element(const capture::Memory::Image& captured) {
    const ImageInfo image = image_of(captured);
    const int bits = static_cast<int>(8 * image.type.lane_bytes()) - (is_signed_integer(image.type.scalar) ? 1 : 0);
    return {image.type, image.format.normalized ? std::ldexp(1, bits) - 1 : 0};
}

void for_each_wrong_lane(const WrongLane& run, const Tolerance& tolerance, std::string_view actual,
                         std::string_view expected, const std::function<void(const WrongLane&)>& visit) {
    const std::uint64_t size = run.element.lane().bytes(), stop = run.offset_bytes + run.same_bytes;
    const bool has_padding = run.element.type && run.element.type->lanes == 3;
    for (std::uint64_t at = run.offset_bytes; at < stop;) {
        // What is left of a lane that the range cuts can only be compared as bytes.
        const bool whole = at % size == 0 && stop - at >= size;
        const std::uint64_t index = run.packed + at - run.offset_bytes;
        const Element element = whole ? run.element : Element{};
        if ((!has_padding || at / size % 4 != 3) &&
            !lanes_agree(element, tolerance, &actual[index], &expected[index])) {
            visit({at, index, element, whole && !has_padding ? stop - at : element.lane().bytes()});
        }
        at += element.lane().bytes();
    }
}

const Comparison::Elements& Comparison::elements_of(Id root) const {
    static const Elements untyped{{0, {}}};
    const auto found = elements_.find(root);
    return found != elements_.end() ? found->second : untyped;
}

void Comparison::assign(Id root, std::uint64_t start, std::uint64_t end, const Element& element) {
    if (!element.type && !elements_.contains(root)) {
        return;
    }
    Elements& elements = elements_.try_emplace(root, elements_of(root)).first->second;
    const Element after = std::prev(elements.upper_bound(end))->second;
    elements.erase(elements.lower_bound(start), elements.upper_bound(end));
    elements[start] = element;
    elements[end] = after;
}

Element Comparison::argument_element(const Step& step, const capture::Work::Use& use,
                                     std::span<const KernelParameter> parameters) const {
    if (const std::optional<capture::Memory::Image>& captured = process_.memory(use.span.memory).image) {
        return image_element(*captured);
    }
    if (use.argument < parameters.size() && parameters[use.argument].type) {
        return {parameters[use.argument].type};
    }
    const auto& captured = process_.objects.kernel(step.work.kernel).parameters;
    return {use.argument < captured.size() ? parameter_of_type(captured[use.argument].type, Language::opencl).type
                                           : std::nullopt};
}

void Comparison::follow_copy(const Place& source, const Place& target) {
    const Elements before = elements_of(source.root);
    // Each step goes as far as both sides have no gap and the source keeps its type.
    std::optional<Footprint> from = source.footprint.run_from(0), to = target.footprint.run_from(0);
    while (from && to) {
        const auto next = before.upper_bound(from->offset_bytes);
        const std::uint64_t bytes =
            std::min({from->bytes, to->bytes, next != before.end() ? next->first - from->offset_bytes : UINT64_MAX});
        const Element& element = std::prev(next)->second;
        const std::uint64_t step = element.lane().bytes() * (element.type.value_or(Type{}).lanes == 3 ? 4 : 1);
        assign(target.root, to->offset_bytes, to->offset_bytes + bytes,
               from->offset_bytes % step == to->offset_bytes % step ? element : Element{});
        from = source.footprint.run_from(from->offset_bytes + bytes);
        to = target.footprint.run_from(to->offset_bytes + bytes);
    }
}

void Comparison::follow(const Step& step, std::span<const KernelParameter> parameters) {
    using Act = capture::Work::Act;
    for (const capture::Work::Use& use : step.work.uses) {
        if (!step.writes(use)) {
            continue;
        }
        const Place place = process_.place(use.span);
        if (step.work.act == Act::copy) {
            follow_copy(process_.place(step.work.uses[0].span), place);
        } else if (step.work.act != Act::unmap) { // The host may have left a mapping's values as they were.
            const Element element = step.work.act == Act::launch ? argument_element(step, use, parameters) : Element{};
            for_each_run(place.footprint, [&](std::uint64_t offset, std::uint64_t /*packed*/, std::uint64_t bytes) {
                assign(place.root, offset, offset + bytes, element);
            });
        }
    }
}

void Comparison::for_each_wrong(const Place& place, std::string_view actual, std::string_view expected,
                                const std::function<void(const WrongLane&)>& visit) const {
    if (actual == expected) {
        return;
    }
    const Elements& elements = elements_of(place.root);
    for_each_run(place.footprint, [&](std::uint64_t start, std::uint64_t packed, std::uint64_t bytes) {
        for (std::uint64_t at = start, end = start + bytes; at < end;) {
            const auto next = elements.upper_bound(at);
            const std::uint64_t stop = std::min(end, next != elements.end() ? next->first : end);
            for_each_wrong_lane({at, packed + at - start, std::prev(next)->second, stop - at}, tolerance_, actual,
                                expected, visit);
            at = stop;
        }
    });
}

} // namespace bufscope::replay
