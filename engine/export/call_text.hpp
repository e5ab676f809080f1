// A traced driver call, explained: which argument is which, and what its flags mean.
#pragma once

#include <string>
#include <vector>

namespace bufscope {

struct ExplainedCall {
    struct Argument {
        std::string name; ///< Empty for a call that is not known here.
        std::string value;
    };

    std::string function;
    std::vector<Argument> arguments;
    std::string result;
    /// It only times, counts or releases the work that other calls do.
    bool is_bookkeeping = false;
};

/// Reads a line of `Result::calls`. Any other text comes back whole as the `result`, without a function.
ExplainedCall explain_call(const std::string& line);

} // namespace bufscope
