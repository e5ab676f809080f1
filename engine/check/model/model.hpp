// The reference model: what each command must do, worked out from the specification alone.
#pragma once

#include "check/model/step.hpp"

namespace bufscope::check {

/// The one kernel whose effect the model knows: work item i copies byte i.
inline constexpr std::string_view copying_kernel = "__kernel void copy_bytes(__global const uchar* from, __global "
                                                   "uchar* to) { to[get_global_id(0)] = from[get_global_id(0)]; }";

class Model {
public:
    /// A case avoids all that is doubtful. A user's script is followed as far as it has a meaning, and the
    /// bytes that race in it become undefined.
    enum class Mode { cases, script };

    /// The catalog must outlive it.
    Model(const Catalog& catalog, const DeviceInfo& device, Mode mode);

    /// An `expect-error` in front is ignored.
    Step predict(Op op) const;
    /// Only a legal step changes anything.
    void commit(const Step& step);

    /// Commands that open the gates, end the work and unmap.
    Script finishing_commands() const;
    /// Commands that then free every name.
    Script freeing_commands() const;

    const outline::Outline& outline() const { return outline_; }
    /// No work on the root is unfinished, and none of it is mapped.
    bool at_rest(std::size_t root) const;
    /// Some work waits behind a closed gate.
    bool has_held_work() const;

private:
    friend class Prediction;

    std::vector<outline::BufferPointer> mappings_of(std::size_t root) const;
    void commit_names(const Step& step);
    void forget_shared(std::size_t written_root);

    const Catalog* catalog_;
    Mode mode_;
    outline::Outline outline_;
    Memory memory_;
    Order order_;
    std::map<std::size_t, std::uint64_t> flags_;      ///< By handle.
    std::vector<outline::BufferPointer> host_backed_; ///< Buffers over host memory.
    std::map<std::string, std::string> queue_devices_;
    std::map<std::string, bool> kernels_; ///< Whether each is the copying kernel.
    /// Events that were waited for, and those in the wait list of a command that has ended. The status of any other may
    /// lag behind its work.
    std::set<std::string> complete_, followed_;
    std::set<std::string> warmed_up_; ///< The commands that have run, without their order: see `may_block_behind_gate`.
};

} // namespace bufscope::check
