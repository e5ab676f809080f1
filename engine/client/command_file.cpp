#include "client/command_file.hpp"

#include "core/errors.hpp"
#include "files/files.hpp"
#include "language/script.hpp"

namespace bufscope {
namespace {

/// The body, checked, and with a path that this process can open.
template <class Body>
Body with_own_path(const Op& op) {
    op.require_valid();
    if (!op.is<Body>()) {
        refuse(ErrorCode::access_denied, "the worker asked for something that this {} does not allow", op.name());
    }
    Body body = *op.as<Body>();
    if (has_remote_file(op)) {
        body.file = absolute_path(body.file.substr(remote_prefix.size()), {});
    }
    return body;
}

} // namespace

std::unique_ptr<ArraySource> CommandFile::open() {
    const auto load = with_own_path<op::Load>(command_);
    return files::open_array(load.file, load.options, preview_);
}

std::unique_ptr<ArraySink> CommandFile::create(const ArrayInfo& info) {
    const auto save = with_own_path<op::Save>(command_);
    return files::create_array(save.file, info, save.options, save.range.name);
}

} // namespace bufscope
