// OpenCL's objects, made and asked with nothing in between.
#include "backends/opencl/direct.hpp"

#include "backends/backends.hpp"
#include "core/amount.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace bufscope::backend::opencl {
namespace {

class DirectDriver : public direct::Driver {
public:
    explicit DirectDriver(Device& device)
        : device_(device), context_(static_cast<cl_context>(device.context)), version_(version_of(device.info)) {}

    std::shared_ptr<Memory> allocate(const Request& request, const std::optional<std::string>& given) override {
        if (request.kind == Kind::svm_coarse || request.kind == Kind::svm_fine || request.kind == Kind::pinned) {
            return device_.allocate(request);
        }
        const cl_mem_flags flags = given ? parse_flags(*given) : buffer_flags(request);
        return memory_of(
            own(cl().CreateBuffer.create(context_, flags, request.bytes, request.from), cl().ReleaseMemObject), flags,
            request.bytes, request.from, device_.info.unified_memory);
    }

    std::shared_ptr<Memory> sub(Place start, std::uint64_t bytes, const std::optional<std::string>& given) override {
        const cl_mem_flags flags = given ? parse_flags(*given) : 0;
        const std::array<std::size_t, 2> region{start.offset_bytes, bytes}; // A cl_buffer_region.
        cl_mem part = cl().CreateSubBuffer.create(buffer_of(start), flags, CL_BUFFER_CREATE_TYPE_REGION,
                                                  shown_sizes(region.data(), 2));
        return memory_of(own(part, cl().ReleaseMemObject), flags, bytes, nullptr, device_.info.unified_memory);
    }

    std::unique_ptr<direct::Queue> make_queue(Order order, bool timed) override {
        const cl_command_queue_properties properties =
            (timed ? CL_QUEUE_PROFILING_ENABLE : 0) |
            (order == Order::out ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
        auto* id = query<cl_device_id>(cl().GetContextInfo, context_, CL_CONTEXT_DEVICES);
        return direct_queue(own(cl().CreateCommandQueue.create(context_, id, properties), cl().ReleaseCommandQueue));
    }

    std::shared_ptr<direct::Event> make_gate() override {
        return std::make_shared<DirectEvent>(cl().CreateUserEvent.create(context_), nullptr);
    }

    std::string_view call_name(const direct::Work& work) const override {
        const auto [name, since] = direct_call(work);
        // A loader passes the call on regardless, through a null pointer.
        if (version_ < since) {
            refuse(ErrorCode::unsupported, "{} came with OpenCL {}.{}, and {} claims {}", name, since / 10, since % 10,
                   device_.info.id, device_.info.api_version);
        }
        return name;
    }

    std::uint64_t ask(const Memory& memory, direct::Question question) override {
        constexpr std::array<cl_mem_info, 5> keys{CL_MEM_SIZE, CL_MEM_OFFSET, CL_MEM_FLAGS, CL_MEM_ASSOCIATED_MEMOBJECT,
                                                  CL_MEM_HOST_PTR};
        return query<std::uint64_t>(cl().GetMemObjectInfo, static_cast<cl_mem>(memory.object),
                                    keys.at(static_cast<std::size_t>(question)));
    }

    std::uint64_t parse_flags(const std::string& flags) const override { return flags_named(flags); }

private:
    Device& device_;
    cl_context context_;
    int version_;
};

} // namespace

cl_bitfield flags_named(const std::string& flags) {
#define NAMED(flag) std::pair<std::string, cl_bitfield>(#flag, flag)
    static const std::array known{NAMED(CL_MEM_READ_WRITE),      NAMED(CL_MEM_WRITE_ONLY),
                                  NAMED(CL_MEM_READ_ONLY),       NAMED(CL_MEM_USE_HOST_PTR),
                                  NAMED(CL_MEM_ALLOC_HOST_PTR),  NAMED(CL_MEM_COPY_HOST_PTR),
                                  NAMED(CL_MEM_HOST_WRITE_ONLY), NAMED(CL_MEM_HOST_READ_ONLY),
                                  NAMED(CL_MEM_HOST_NO_ACCESS),  NAMED(CL_MAP_READ),
                                  NAMED(CL_MAP_WRITE),           NAMED(CL_MAP_WRITE_INVALIDATE_REGION)};
#undef NAMED
    cl_bitfield bits = 0;
    for (const std::string& word : split(flags, ',')) {
        const auto found =
            std::ranges::find_if(known, [&](const auto& flag) { return to_lower(flag.first) == to_lower(word); });
        if (found == known.end() && is_name(word)) {
            std::vector<std::string> names(known.size());
            std::ranges::transform(known, names.begin(), [](const auto& flag) { return flag.first; });
            refuse(ErrorCode::bad_value, "{} is no flag of a buffer or a map{}", quote(word), suggestion(word, names));
        }
        bits |= found != known.end() ? found->second : parse_count(word);
    }
    return bits;
}

direct::Event::State DirectEvent::state() {
    const auto status = query<cl_int>(cl().GetEventInfo, handle.get(), CL_EVENT_COMMAND_EXECUTION_STATUS);
    return status == CL_COMPLETE ? State::done : status < 0 ? State::failed : State::pending;
}

void DirectEvent::wait() {
    cl_event event = handle.get();
    flush();
    cl().WaitForEvents(1, &event);
}

void DirectEvent::flush() {
    if (queue) {
        cl().Flush(queue.get());
    }
}

Stamps DirectEvent::stamps(const direct::Event& /*origin*/) {
    const auto stamp = [&](cl_profiling_info name) {
        return query<cl_long>(cl().GetEventProfilingInfo, handle.get(), name);
    };
    return {stamp(CL_PROFILING_COMMAND_QUEUED), stamp(CL_PROFILING_COMMAND_SUBMIT), stamp(CL_PROFILING_COMMAND_START),
            stamp(CL_PROFILING_COMMAND_END), std::nullopt};
}

void DirectEvent::open(bool failed) {
    cl().SetUserEventStatus(handle.get(), failed ? -1 : CL_COMPLETE);
}

std::unique_ptr<direct::Driver> open_direct(Device& device) {
    return std::make_unique<DirectDriver>(device);
}

} // namespace bufscope::backend::opencl
