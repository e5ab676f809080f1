// Predicts one step. Its parts are in buffers.cpp, transfers.cpp, images.cpp and events.cpp.
#pragma once

#include "check/model/model.hpp"
#include "check/opencl/flags.hpp"

namespace bufscope::check {

class Prediction {
public:
    using Part = outline::Part;

    Prediction(const Model& model, Step& step);
    /// Throws `Error` with the reason if the command must be skipped.
    void run();

private:
    // prediction.cpp
    static bool in_host_memory(const Part& part);
    static Kind kind_of(const Part& part) { return part.buffer->root->kind; }
    static bool is_shared(const Part& part) { return is_svm(kind_of(part)); }
    /// The driver sees the whole allocation behind a view, and takes guard bytes for part of a buffer.
    static bool hides_its_end(const Part& part);
    static const Rule& bounds_of(const Part& part);
    void runs_on(const std::string& device = "default");
    /// Takes the device from the first of these that is not host memory.
    std::vector<Part> operands(const std::vector<Range>& ranges);
    Part operand(const Range& range) { return operands({range})[0]; }
    void name_call(Area family, const Call& call);
    void need(int version, std::string_view what);
    void violate(const Rule& rule);
    void violate_if(bool condition, const Rule& rule) { condition ? violate(rule) : void(); }
    void add_trait_if(bool condition, std::string_view trait);
    bool legal() const { return !step_.forbidden(); }
    void check_bounds(const Part& part, std::uint64_t bytes);
    void note_size(std::uint64_t bytes);
    void check_host_access(const Part& part, bool reads, bool writes);
    std::uint64_t flags_of(const outline::Buffer& buffer) const;
    void use(const Part& part, bool writes, bool checks_maps = true);
    void enqueue(Order::Submission::Fence fence = Order::Submission::Fence::none);
    void check_closed_gates();
    template <class Body>
    void predict(const Body& /*body*/);

    // buffers.cpp
    outline::BufferPointer make();
    void predict(const op::Alloc& /*alloc*/);
    void predict(const op::Sub& sub);
    void predict(const op::Clone& clone) { copy_to_new(clone.range, clone.contents); }
    void predict(const op::Move& move) { copy_to_new({move.name}, true); }
    void predict(const op::Load& load);
    void predict(const op::View& /*view*/) { make(); }
    void predict(const op::Free& free);
    void predict(const op::Map& map);
    void predict(const op::Unmap& unmap);
    void predict(const op::ExpectInfo& info);
    void copy_to_new(const Range& range, bool with_contents);
    void check_flags(std::uint64_t flags);

    // transfers.cpp
    void predict(const op::Write& write);
    void predict(const op::Read& read);
    void predict(const op::Expect& expect);
    void predict(const op::Fill& fill);
    void predict(const op::Generate& generate);
    void predict(const op::Copy& copy);
    void predict(const op::CopyRect& copy);
    void predict(const op::Prefetch& prefetch);
    void predict(const op::Advise& advise);
    void predict(const op::Launch& launch);
    void show(const Part& source);
    void transfer(const Part& source, const Part& target);
    void store(const Part& target, std::uint64_t bytes, Contents data);
    void check_host_side(const Part& part, std::uint64_t bytes);
    void check_overlap(const Part& source, const Part& target, bool overlap);
    Extent block(const Part& part, const Rect::Side& side, const Rect& rect, bool host_side, bool transfer);

    // images.cpp
    struct Pixels {
        std::array<std::uint64_t, 3> origin{}, size{};
    };
    /// Whether the step is one of the driver's image calls on this range.
    bool calls_on_image(const Part& part) const { return step_.on_driver && part.buffer->root->image; }
    void check_new_image(const outline::Buffer& image);
    /// Skips a range that is not one rectangle of whole pixels.
    static Pixels pixels_of(const Part& part);
    void check_pixels(const Part& part, const Pixels& pixels);
    void check_image_pair(const Part& source, const Pixels& from, const Part& target, const Pixels& to);
    void check_fill_color(const Part& target, const Bytes& pattern);
    void copy_image_rect(const Part& source, const Part& target, const Rect& rect);
    Extent linear_rect(const Part& part, const Rect::Side& side, const Rect& rect, const Part& image);

    // events.cpp
    void predict(const op::Queue& queue);
    void predict(const op::Gate& gate);
    void predict(const op::Open& open);
    void predict(const op::Wait& wait);
    void predict(const op::Marker& marker);
    void predict(const op::Kernel& /*kernel*/);
    void predict(const op::ExpectEvent& expect);
    void predict(const op::ExpectTimes& expect);
    void require_driver();

    const Model& model_;
    const outline::Outline& outline_ = model_.outline_;
    const Order& order_ = model_.order_;
    Step& step_;
    const Op& op_;
    const bool strict_;
    const DeviceInfo* device_ = nullptr;
    /// Whether the model decides if the command must be refused. Otherwise Bufscope's own checks do.
    bool judged_ = false;
    std::vector<Order::Use> uses_;
    bool pageable_ = false;
};

} // namespace bufscope::check
