// Each command is described once, here. The parser, completion, the forms and the reference page derive from it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bufscope {

struct Command;

/// What a word stands for, which decides how it is checked, completed and edited.
enum class Role {
    new_name,
    buffer, ///< A whole buffer or a mapping, by name.
    range,
    type,
    amount, ///< Also a shape, where the help says so.
    values,
    device,
    kind,
    choice, ///< One of `choices`.
    number, ///< One or more whole numbers, separated by commas.
    queue,
    event, ///< One or more, separated by commas in an option.
    gate,
    kernel,
    kernel_argument,
    file,
    text,
};

struct Parameter {
    std::string name; ///< "RANGE" for an argument; the key, such as "via", for an option.
    Role role = Role::text;
    std::string help;
    std::vector<std::string> choices = {}; ///< For an option, the first is the default.
    bool required = true;
    bool repeats = false; ///< Only the last argument may.
    bool only_unchecked = false;
};

struct Description {
    /// Whether it can go straight to the driver. With `always`, the prefix is implied.
    enum class Unchecked { never, optional, always };

    std::string op;
    std::string group; ///< Such as "Buffers" or "Analysis".
    std::string help;
    std::string example;
    std::vector<Parameter> arguments;
    std::vector<Parameter> options;
    bool acts_outside_worker = false; ///< Replay skips it.
    Unchecked unchecked = Unchecked::never;
    /// Refuses words that do not go together.
    void (*check)(const Command&) = nullptr;

    /// "fill RANGE VALUE…"
    std::string usage() const;
};

/// All commands but `expect-race`, `expect-error` and `unchecked`, which are prefixes.
const std::vector<Description>& descriptions();
/// Throws `syntax`, suggesting the nearest command.
const Description& describe(std::string_view op);

/// The reference page, docs/commands.md.
std::string reference_markdown();

} // namespace bufscope
