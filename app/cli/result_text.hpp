// A command's result on standard output, under the number of its line.
#pragma once

#include "log/races.hpp"

#include <cstdio>

namespace bufscope::cli {

void print_json(std::size_t number, const Result& result, std::span<const timeline::Race> races = {});
void print_text(std::size_t number, const Result& result, bool show_calls, std::FILE* out = stdout);

} // namespace bufscope::cli
