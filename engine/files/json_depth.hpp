#pragma once

#include <optional>
#include <string_view>

namespace bufscope::files {

/// The byte at which JSON text first nests more than `limit` deep, found without building anything.
std::optional<std::size_t> nests_too_deep_at(std::string_view text, std::size_t limit);

} // namespace bufscope::files
