// The operators that a thread is inside.
#pragma once

#include "capture/cuda/checks.hpp"
#include "capture/torch/torch.hpp"

namespace bufscope::capture::cuda::torch {

/// What follows from an operator's name.
struct OperatorFacts {
    Frame frame;
    bool is_builtin = false;       ///< Its schema can be trusted to declare what it writes.
    bool overwrites = false;       ///< It does not read what it updates.
    bool writes_in_part = false;   ///< An index or a mask chooses what it updates.
    bool has_scratch = false;      ///< Its results after the first may be written only in part.
    bool may_skip_results = false; ///< Any of them may.
    bool retries = false;          ///< It tries algorithms until it finds one that there is memory for.
    bool runs_node = false;        ///< It is the backward pass's wrapper around a node.
    bool updates_scaler = false;
};

/// Where the forward pass called the operator that a backward node belongs to.
struct Origin {
    const guest::PythonStack* python = nullptr;
    const Frame* layer = nullptr;
};

/// Work that an operator has given.
struct GivenWork {
    Operand::Writer writer;
    StreamRef stream;
    std::uint64_t records = 0;                                        ///< Of that stream, at the time.
    Few<std::uint64_t> addresses = {};                                ///< Among its arguments, in rising order.
    Few<std::pair<const KnownMemory*, std::uint64_t>> arguments = {}; ///< Of the uses that it may write.
};

struct Operation {
    const void* token = nullptr;
    const OperatorFacts* facts = nullptr;
    Recorded::Sort sort = Recorded::Sort::other;
    bool is_complete = true, given_nan = false, owns_check = false;
    std::size_t first_view = 0, end_view = 0, first_block = 0; ///< In its thread's lists.
    guest::PythonPosition position = {};
    const Frame* layer = nullptr;
    const KnownStream* stream = nullptr; ///< Of its first work.
    std::optional<Failed> failure = {};
    /// Only if scans are wanted.
    std::shared_ptr<Scan> scan = nullptr;
    std::vector<GivenWork> works = {};
};

struct ThreadOperations {
    /// The innermost one that has a schema, if all its tensors are known.
    Operation* declaring();
    std::span<const View> views_of(const Operation& operation) const {
        return std::span(views).subspan(operation.first_view, operation.end_view - operation.first_view);
    }

    std::vector<Operation> open; ///< The outermost first.
    std::vector<View> views;     ///< Their arguments.
    std::vector<MemoryRef> new_blocks;
    Origin origin; ///< Of the latest backward node.
    std::weak_ptr<KnownStream> last_stream;
    bool has_check = false;
};

ThreadOperations& thread_operations();
/// In operator_work.cpp: scans what the operation's own work wrote.
void scan_results(Operation& operation, const Recorded& end);

} // namespace bufscope::capture::cuda::torch
