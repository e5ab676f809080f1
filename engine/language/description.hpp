// Each command is described once, here. The parser, completion, the forms and the reference page derive from it.
#pragma once

#include "language/op_bodies.hpp"

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace bufscope {

struct Op;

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

/// What a command does with a name or a range.
enum class Use { refers, reads, writes, may_write, makes, ends };

struct Parameter {
    /// Which names fit a `Role::buffer`, or what a new buffer's name is the name of.
    enum class Names { buffers, mappings, all };

    std::string name; ///< "RANGE" for an argument; the key, such as "via", for an option.
    Role role = Role::text;
    std::string help;
    std::vector<std::string> choices = {}; ///< For an option, the first is the default.
    bool required = true;
    bool repeats = false; ///< Only the last argument may.
    bool only_unchecked = false, only_checked = false;
    Use use = Use::refers;    ///< Ranges that repeat take turns as a source and a target.
    Role made = Role::buffer; ///< What a new name is the name of.
    std::function<void(Op&, const std::string&)> read = nullptr; ///< Throws if the word is wrong.
    Names names = Names::buffers;
    /// What a form starts with, if not the usual for its role. Values are repeated for each lane, "default" is the
    /// device in use, and an empty name is the first free letter.
    std::optional<std::string> proposal = std::nullopt;
    bool prominent = false; ///< A form shows it at once, although it is optional.
};

struct Description {
    /// Whether it can go straight to the driver. With `always`, the prefix is implied.
    enum class Unchecked { never, optional, always };

    enum class Nature {
        changes,
        looks,               ///< It changes nothing, unless it has a range that it writes or does not block.
        acts_outside_worker, ///< It looks, and replay skips it.
        orders,              ///< Later work may rely on it, but there is nothing to undo.
    };

    op::Body body; ///< Before any word has been read.
    std::string op;
    std::string group; ///< Such as "Buffers" or "Analysis".
    std::string help;
    std::string example;
    std::vector<Parameter> arguments;
    std::vector<Parameter> options;
    Nature nature = Nature::changes;
    void (*check)(const Op&) = nullptr; ///< Refuses words that do not go together.
    Unchecked unchecked = Unchecked::never;

    /// "fill RANGE VALUE…"
    std::string usage() const;
};

/// All commands but `expect-race`, `expect-error` and `unchecked`, which are prefixes.
const std::vector<Description>& descriptions();
/// Null if there is no such command.
const Description* find_description(std::string_view op);
/// Throws `syntax`, suggesting the nearest command.
const Description& describe(std::string_view op);

/// The reference page, docs/commands.md.
std::string reference_markdown();

} // namespace bufscope
