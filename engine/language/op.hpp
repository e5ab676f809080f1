// What a command means. Its words are read once, here, and all other code asks the typed members and the effects.
#pragma once

#include "language/command.hpp"
#include "language/description.hpp"

#include <bufscope/error.hpp>

namespace bufscope {

/// What a command does if it succeeds. It follows from the command's description.
struct Effects {
    struct Mention {
        Role role = Role::buffer; ///< `buffer`, `queue`, `event`, `gate` or `kernel`. `free` may end any of them.
        Use use = Use::refers;
        Range range; ///< Only a name, unless it is part of a buffer.

        bool writes() const { return use == Use::writes || use == Use::may_write; }
    };

    std::vector<Mention> mentions; ///< The arguments in their order, and then the options.
    bool changes_worker = false;   ///< Its names, bytes, defaults or queued work. Otherwise there is nothing to undo.
    bool only_orders = false;      ///< Later work may rely on it, but there is nothing to undo.
    bool acts_outside_worker = false;
    bool unguarded = false; ///< A user's kernel or a bare driver call, which Bufscope's rules do not hold in check.

    /// The first mention with this use, or null.
    const Mention* first(Use use) const;
    bool has(Use use) const { return first(use) != nullptr; }
};

struct Op {
    Op() = default;
    /// It never throws: words that are wrong give a `mistake`, which is what running the command then fails with.
    Op(Command words);

    /// Null if it is another command.
    template <class Body>
    const Body* as() const {
        return std::get_if<Body>(&body);
    }
    template <class... Bodies>
    bool is() const {
        return (std::holds_alternative<Bodies>(body) || ...);
    }
    /// For messages.
    const std::string& name() const { return command.op; }
    bool blocks() const { return !event.has_value(); }
    /// Throws the mistake, if there is one.
    void require_valid() const;

    // These record what running the command resolved, so that its line replays the same.
    void pin_device(const std::string& id);
    void pin_seed(std::uint64_t seed);

    Command command;                          ///< Its words, for printing, with its prefixes.
    const Description* description = nullptr; ///< Null if there is no such command.
    std::optional<Error> mistake;             ///< If set, the members below have only the words before it.
    op::Body body;
    Effects effects;

    std::optional<std::string> event; ///< Set if it does not block; empty for `event=none`.
    std::vector<std::string> after;
    std::optional<std::string> queue;

    std::optional<Route> via;
    std::optional<unsigned> width_bytes, items;

    std::optional<std::string> on;
    std::optional<Kind> kind;
    std::optional<bool> pitched;
    std::optional<Access> kernel_access, host_access;
    std::optional<Amount> guard;
    std::optional<bool> normalized;
    std::optional<Channels> channels;
    std::optional<Range> from;
    std::optional<double> atol, rtol;

    std::optional<std::uint64_t> flags; ///< Given to the driver as they are.
    /// The first option that only a driver takes, and the first that no single driver call can heed.
    const Parameter *driver_option = nullptr, *own_option = nullptr;
};

/// Gives a command the event, the wait list and the queue of `op`.
void copy_ordering(const Op& op, Command& target);

/// What `normalized=` and `channels=` make of a format. Refuses them for a kind that is not an image.
ImageFormat image_format(const Op& op, Kind kind, ImageFormat base);

/// Throws `unsupported` for an option that no single driver call can heed.
void require_driver_options(const Op& op);

} // namespace bufscope
