// What the ordinary operations share with their unchecked forms.
#pragma once

#include "interpreter/call.hpp"

namespace bufscope {

/// Refuses more than a `read` shows.
void check_read_size(std::uint64_t bytes);

/// Holds the `bytes` of an `expect`'s range, which starts at element `first`, to its values. `fetch` reads them.
void expect_values(Call& call, const op::Expect& expect, Type type, std::uint64_t first, std::uint64_t bytes,
                   const std::function<void(std::vector<std::byte>&)>& fetch);

/// The values that an `expect` lists. Throws `mismatch` unless they take `bytes`.
std::vector<std::byte> expected_values(const op::Expect& expect, Type type, std::uint64_t bytes);

} // namespace bufscope
