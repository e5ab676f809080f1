// What the ordinary operations share with their unchecked forms.
#pragma once

#include "commands/options.hpp"
#include "interpreter/call.hpp"

namespace bufscope {

/// Refuses more than a `read` shows.
void check_read_size(std::uint64_t bytes);
KernelArgument parse_kernel_argument(const Call& call, const std::string& text);

/// Holds the `bytes` of an `expect`'s range, which starts at element `first`, to its values. `fetch` reads them.
void expect_values(Call& call, Type type, std::uint64_t first, std::uint64_t bytes,
                   const std::function<void(std::vector<std::byte>&)>& fetch);

/// The values that an `expect` lists. Throws `mismatch` unless they take `bytes`.
std::vector<std::byte> expected_values(const Call& call, Type type, std::uint64_t bytes);

} // namespace bufscope
