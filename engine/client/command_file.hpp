#pragma once

#include "core/array_stream.hpp"
#include "language/command.hpp"

namespace bufscope {

/// The file that a `load` or `save` names, on the machine of this process. A `load` can only read it, and a `save` only
/// write it. The command must outlive it.
class CommandFile : public FileAccess {
public:
    CommandFile(const Command& command, bool preview) : command_(command), preview_(preview) {}

    std::unique_ptr<ArraySource> open() override;
    std::unique_ptr<ArraySink> create(const ArrayInfo& info) override;

private:
    const Command& command_;
    bool preview_;
};

} // namespace bufscope
