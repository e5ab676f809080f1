// Python's pickles, in protocols 2 to 5. Nothing is imported or called: what would run code becomes a value that
// describes it.
#pragma once

#include "files/input.hpp"

#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

namespace bufscope::files {

struct Pickled {
    enum class Kind : std::uint8_t {
        none,
        boolean,
        integer,
        real,
        taken,       ///< It stands for `count` dictionaries that `take` has had, from number `number` on.
        big_integer, ///< Over 64 bits. Its text has them in two's complement, with the low byte first.
        text,
        bytes,
        tuple,
        list,
        set,
        dict,          ///< Its keys and values alternate.
        global,        ///< Its items are a module's name and a name in that module.
        persistent_id, ///< Its one item is the id.
        object,        ///< What a call would give. Its items are those that were added to it as to a list or a dict.
    };
    struct Body;

    Kind kind = Kind::none;
    std::uint32_t count = 0;
    std::int64_t number = 0; ///< For a real, its bits.
    std::shared_ptr<Body> body = nullptr;

    // These are empty for a value that has none.
    std::string_view text() const;
    std::span<const Pickled> items() const;
    /// The value that a dict or an object has for this text, or else None.
    const Pickled& operator[](std::string_view key) const;
};

struct Pickled::Body {
    ~Body() { *held_bytes -= own_bytes; }

    // What every reference to a value touches comes first, beside the count of references.
    /// It starts as 0, and is for the reader's user. Everything that refers to this value shares it.
    std::uint64_t note = 0;
    std::uint32_t depth = 0;
    bool is_inside_another = false;

    std::string text;
    std::vector<Pickled> items;
    /// Of an object: the function or class, its arguments, its keyword arguments and its state. Each may be None.
    std::vector<Pickled> recipe;
    std::shared_ptr<std::uint64_t> held_bytes; ///< Of all the pickle's values.
    std::uint64_t own_bytes = 0;
};

struct PickleOptions {
    static constexpr std::uint32_t max_depth = 200;
    static constexpr std::uint64_t max_memo = std::uint64_t{1} << 28U;

    std::uint64_t offset_bytes = 0;
    /// Of the values that are held at one time.
    std::uint64_t max_held_bytes = std::uint64_t{2} << 30U;
    /// It is offered each dictionary that has got its items, unless the pickle refers to that again. Those that it
    /// takes are numbered from 0 and are not kept, so a list of any length needs no room.
    std::function<bool(const Pickled& dict)> take = nullptr;
    std::stop_token stop = {};
};

struct Pickle {
    Pickled value;
    std::uint64_t end_bytes = 0; ///< Where the next pickle would start.
};

bool starts_as_pickle(std::string_view bytes);
/// It reads the input twice: first to learn which values the pickle refers to again, so that it need keep no others.
/// Throws `too-large`, or `bad-file`, which includes a value that contains itself.
Pickle read_pickle(Input& input, const PickleOptions& options = {});

} // namespace bufscope::files
