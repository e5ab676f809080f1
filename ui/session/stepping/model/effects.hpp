// From a command to its bytes, and from bytes to their command.
#pragma once

#include "inspector/buffer/model/addressing.hpp"
#include "session/model/buffer_source.hpp"

namespace bufscope::ui {

/// What a view marks for a result. Pending work may or may not have written its bytes yet.
std::vector<Touch> marks_of(const Result& result);

struct EffectPlace {
    const BufferInfo* buffer = nullptr; ///< In the source's present inventory.
    std::uint64_t offset_bytes = 0;
};
/// Where the bytes that a command made, wrote or read start, if they still have a name.
std::optional<EffectPlace> locate_effect(const BufferSource& source, const Op& op, const Result& result);

struct LastWrite {
    std::optional<int> row;
    QString story;
};
/// The latest row in effect that wrote, or may have written, any of the selected bytes. For a large selection with
/// gaps, it answers for the cursor's element, which the story then names.
LastWrite last_write(const Log& log, const BufferInfo& buffer, ByteSpan selection, std::uint64_t cursor);

} // namespace bufscope::ui
