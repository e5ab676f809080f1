// The working out of one step. Its parts are in buffers.cpp, transfers.cpp and events.cpp.
#pragma once

#include "check/model/model.hpp"

namespace bufscope::check {

/// OpenCL's flags of a buffer. The model counts the host's and CUDA's access in the same terms.
namespace mem {
inline constexpr std::uint64_t read_write = 1, write_only = 2, read_only = 4, use_host = 8, alloc_host = 16,
                               copy_host = 32, host_write_only = 128, host_read_only = 256, host_no_access = 512;
inline constexpr std::uint64_t kernel_access = read_write | write_only | read_only;
inline constexpr std::uint64_t placement = use_host | alloc_host | copy_host;
inline constexpr std::uint64_t host_access = host_write_only | host_read_only | host_no_access;
} // namespace mem

class Prediction {
public:
    using Part = outline::Part;

    Prediction(const Model& model, Step& step);
    /// Throws `Error` with the reason if the command is not to be asked.
    void run();

private:
    // prediction.cpp
    [[noreturn]] static void leave_open(const std::string& reason);
    static bool in_host_memory(const Part& part);
    static bool is_shared(const Part& part);
    static const Rule& bounds_of(const Part& part);
    void runs_on(const std::string& device);
    /// Takes the device from the first of these that is not host memory.
    std::vector<Part> operands(const std::vector<std::string>& ranges);
    void name_call(Area family, std::string_view opencl, std::string_view cuda, int since = 10);
    void need(int version, std::string_view what);
    void breach(const Rule& rule);
    bool legal() const { return !step_.forbidden(); }
    void hold_in_bounds(const Part& part, std::uint64_t bytes);
    void note_size(std::uint64_t bytes);
    void hold_to_host_access(const Part& part, bool reads, bool writes);
    std::uint64_t flags_of(const outline::Buffer& buffer) const;
    void use(const Part& part, bool writes, bool minds_maps = true);
    void enqueue(Order::Submission::Fence fence = Order::Submission::Fence::none);
    void mind_closed_gates();
    const std::string& argument(std::size_t index) const { return command_.arguments.at(index); }

    // buffers.cpp
    outline::BufferPointer make();
    void alloc();
    void sub();
    void clone();
    void load();
    void view() { make(); }
    void free();
    void map();
    void unmap();
    void expect_info();
    void hold_flags(std::uint64_t flags);

    // transfers.cpp
    void write();
    void read();
    void fill();
    void generate();
    void copy();
    void copy_rect();
    void prefetch();
    void advise();
    void require_migration(const Part& part);
    void launch();
    void transfer(const Part& source, const Part& target);
    void store(const Part& target, std::uint64_t bytes, Contents data);
    void hold_host_side(const Part& part, std::uint64_t bytes);
    void hold_apart(const Part& source, const Part& target, bool overlap);
    Extent block(const Part& part, const Rect::Side& side, const Rect& rect, bool host_side, bool transfer);

    // events.cpp
    void queue();
    void gate();
    void open();
    void wait();
    void marker();
    void kernel();
    void expect_event();
    void expect_times();
    void require_driver();

    const Model& model_;
    Step& step_;
    const Command& command_;
    const bool strict_;
    const DeviceInfo* device_ = nullptr;
    /// The model knows which of these commands must be refused. Of the rest, Bufscope is the judge.
    bool ruled_ = false;
    std::vector<Order::Use> uses_;
    bool pageable_ = false;
};

} // namespace bufscope::check
