// Captures that no program made, for the window's tests and its benchmark.
#pragma once

#include "capture/file.hpp"

namespace bufscope::ui::test {

/// Writes one process's events. Each call takes a microsecond, and starts a microsecond after the last.
class MadeProcess {
public:
    using Id = capture::Id;
    using Access = capture::Work::Use::Access;

    MadeProcess(capture::FileWriter& file, std::size_t number, const std::string& program, const std::string& api)
        : file_(file), number_(number), thread_(100 + number) {
        add(capture::Process{thread_, 1, program, api});
        add(capture::Device{"A GPU"});
        add(capture::Queue{1});
        flush();
    }

    template <class Event>
    void add(const Event& event) {
        chunk_ += encoder_.record(event);
        if (chunk_.size() > (1U << 20U)) {
            flush();
        }
    }
    void flush() { file_.add(capture::Chunk::events, number_, std::exchange(chunk_, {})); }

    Id name(const std::string& text) {
        const auto [known, added] = names_.try_emplace(text, names_.size() + 1);
        if (added) {
            add(capture::Name{text});
        }
        return known->second;
    }
    Id stack(const std::vector<capture::Frame>& frames) {
        add(capture::Stack{frames});
        return ++stacks_;
    }
    Id kernel(const capture::Kernel& made) {
        add(made);
        return ++kernels_;
    }
    capture::Call call(const std::string& function, Id stack, std::uint64_t duration_ns = 1000) {
        return {name(function), stack, thread_, {std::exchange(now, now + duration_ns + 1000)}, duration_ns};
    }
    Id allocate(capture::Memory memory, Id stack) {
        memory.call = call("allocate", stack);
        add(memory);
        return ++memories_;
    }
    void release(Id memory, Id stack) { add(capture::Release{call("release", stack), memory}); }
    /// It runs for `duration_ns`, as soon as the queue is free.
    Id give(capture::Work work, Id stack, std::uint64_t duration_ns = 700) {
        work.call = call(work.act == capture::Work::Act::launch ? "launch" : "transfer", stack);
        work.queue = std::max<Id>(work.queue, 1);
        add(work);
        const std::uint64_t start = std::max(now, busy_until_);
        busy_until_ = start + duration_ns;
        add(capture::Ended{{++works_}, 0, start - work.call.began.value, duration_ns});
        return works_;
    }
    void wait(Id stack) { add(capture::Wait{call("wait", stack, std::max(busy_until_, now) - now), 1}); }
    /// Of at most one blob.
    void store(capture::Contents::Moment moment, Id work, const capture::Span& span, const std::string& bytes) {
        file_.add(capture::Chunk::blob, number_, bytes);
        add(capture::Contents{moment, {work}, span, {++blobs_}});
    }
    void end() {
        add(capture::ProcessEnd{true});
        flush();
    }

    std::uint64_t now = 5'000'000'000;

private:
    capture::FileWriter& file_;
    std::size_t number_;
    std::uint64_t thread_, busy_until_ = 0;
    capture::Encoder encoder_;
    std::string chunk_;
    std::map<std::string, Id> names_;
    Id stacks_ = 0, kernels_ = 0, memories_ = 0, works_ = 0, blobs_ = 0;
};

inline void end_capture(capture::FileWriter& file) {
    file.add(capture::Chunk::ending, 0, capture::Encoder().members(capture::Ending{}));
}

/// The source that `make_training` names.
inline constexpr const char* training_source = R"(class Block(nn.Module):
    def forward(self, x):
        qkv = self.qkv(x)
        scores = softmax(q @ k.mT + mask)
        hidden = gelu(self.up(x))
        return x + self.down(hidden)

model = Model().cuda()
for batch in loader:
    loss = model(batch)
    loss.backward()
    history.append(loss)
)";

/// Training as PyTorch does it, with blocks in a segment, and 24 calls for each layer in each step. The segment has
/// `layers` × 48 MiB, and 32 MiB are outside it. A layer has 8 MiB of weights and keeps 6 + 12 + 8 + 2 MiB for the
/// backward pass. Line 12 keeps 1 MiB more in each of the first 8 steps.
inline void make_training(MadeProcess& process, const std::string& source, std::size_t layers, std::size_t steps) {
    using capture::Frame, capture::Id, capture::Memory, capture::Work;
    constexpr std::uint64_t mib = 1 << 20;
    const auto stack_at = [&](std::uint64_t line, const std::string& operation, const std::string& layer) {
        std::vector<Frame> frames;
        frames.reserve(25);
        for (int depth = 0; depth < 20; ++depth) {
            frames.push_back({"at::native::step" + std::to_string(depth) + "(at::Tensor const&)", "", 0,
                              "/opt/site-packages/libtorch.so"});
        }
        frames.push_back({.function = operation, .sort = Frame::Sort::operation});
        if (!layer.empty()) {
            frames.insert(frames.end(), {{"forward", source, line},
                                         {.function = layer, .sort = Frame::Sort::layer},
                                         {"_call_impl", "/opt/site-packages/module.py", 1750}});
        }
        frames.push_back({"<module>", source, layer.empty() ? line : 10});
        return process.stack(frames);
    };
    struct Part {
        const char *operation, *kernel;
        std::uint64_t line, width, mebibytes;
    };
    const std::array<Part, 4> parts{{{"aten::linear", "gemm", 3, 3072, 6},
                                     {"aten::_softmax", "softmax_warp_forward", 4, 6144, 12},
                                     {"aten::gelu", "gelu_kernel", 5, 4096, 8},
                                     {"aten::add", "add_kernel", 6, 1024, 2}}};
    const Id setup = stack_at(8, "aten::to", ""), backward = stack_at(11, "aten::mm", ""),
             kept = stack_at(12, "aten::clone", "");
    std::vector<Id> stacks, kernels, held;
    kernels.reserve(parts.size());
    stacks.reserve(4 * layers);
    for (const Part& part : parts) {
        kernels.push_back(
            process.kernel({0, std::string("void at::native::") + part.kernel + "<c10::BFloat16, 8>(float*, int)"}));
    }
    for (std::size_t i = 0; i < 4 * layers; ++i) {
        stacks.push_back(stack_at(parts[i % 4].line, parts[i % 4].operation,
                                  "blocks." + std::to_string(i / 4) + (i % 4 < 2 ? ".attn" : ".mlp")));
    }
    const Id segment = process.allocate({.bytes = layers * 48 * mib, .device = 1, .is_segment = true}, setup);
    const auto block = [&](std::uint64_t mebibytes, std::uint64_t width, Id stack) {
        const Id made = process.allocate(
            {.sort = Memory::Sort::block, .bytes = mebibytes * mib, .parent = segment, .device = 1}, stack);
        process.add(capture::Tensor{made, process.name("bf16"), {mebibytes * mib / 2 / width, width}});
        return made;
    };
    const auto launch = [&](Id kernel, Id from, Id to, Id stack) {
        process.give({.act = Work::Act::launch,
                      .uses = {{{from, {0, mib}}, MadeProcess::Access::read, 0},
                               {{to, {0, mib}}, MadeProcess::Access::may_write, 1}},
                      .kernel = kernel,
                      .global = {65536},
                      .local = {256}},
                     stack, 4000 + 1500 * kernel);
    };
    const Id weights = block(8 * layers, 1024, setup);
    process.allocate({.bytes = 32 * mib, .device = 1},
                     process.stack({{"cublasCreate", "", 0, "/usr/lib/libcublas.so"}}));
    process.add(capture::DeviceMemory{{process.now}, 1, (layers * 48 + 32 + 20) * mib, 80 * 1024 * mib});
    for (std::size_t step = 0; step < steps; ++step) {
        for (std::size_t i = 0; i < stacks.size(); ++i) {
            held.push_back(block(parts[i % 4].mebibytes, parts[i % 4].width, stacks[i]));
            launch(kernels[i % 4], weights, held.back(), stacks[i]);
        }
        for (; !held.empty(); held.pop_back()) {
            const Id gradient = block(2, 1024, backward);
            launch(kernels[0], held.back(), gradient, backward);
            process.release(held.back(), backward);
            process.release(gradient, backward);
        }
        if (step < 8) {
            block(1, 1024, kept);
        }
        process.wait(kept);
        process.add(capture::Step{{process.now}});
    }
}

} // namespace bufscope::ui::test
