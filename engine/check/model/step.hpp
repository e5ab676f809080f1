// What the model says of one command.
#pragma once

#include "check/model/contents.hpp"
#include "check/model/order.hpp"
#include "check/model/rules.hpp"
#include "model/outline.hpp"

namespace bufscope::check {

enum class Api { host, opencl, cuda };

/// Bytes of a root allocation, in the order in which a command takes them.
struct Extent {
    /// The root that stands for the values that a `read` shows.
    static constexpr std::size_t shown = ~std::size_t{0};

    std::size_t root = 0;
    std::vector<Strip> strips;

    static Extent of(const outline::Part& part) { return {part.buffer->root->id, part.strips()}; }
    std::uint64_t bytes() const;
    std::uint64_t begin() const;
    std::uint64_t end() const;
};

/// The target gets the source's bytes, or else `data`, which may be longer than it needs.
struct Move {
    Extent target;
    std::optional<Extent> source = {};
    Contents data = {};
};

/// What every root must hold.
class Memory {
public:
    Contents read(const Extent& extent) const;
    Contents read(std::size_t root, std::uint64_t offset, std::uint64_t bytes) const;
    void apply(const Move& move);

private:
    std::map<std::size_t, Contents> roots_;
};

struct Step {
    /// `unasked` is what the specification leaves open, or what this device lacks.
    enum class Verdict { legal, forbidden, unasked };

    Command command;
    Verdict verdict = Verdict::legal;
    std::string reason;       ///< Why it is not asked.
    bool dispensable = false; ///< It is a hint that this device does not take, so a script can go on without it.
    /// The rule that it breaks, or else the one that says what it does.
    const Rule* rule = &rules::legal;
    /// Any of these is a right refusal.
    std::vector<std::string> statuses;

    Api api = Api::host;
    bool on_driver = false; ///< It is one call of the driver, rather than Bufscope's own work.
    std::string call;
    Area family = Area::read_write; ///< Of the call, whatever the rule.
    int version = 10;               ///< The least OpenCL version of which this can be asked.
    /// What sets it apart, to tell which other commands would meet the same fault.
    Traits traits;

    std::vector<Move> moves;
    std::optional<outline::Part> shown; ///< What a `read` or an `expect` looks at.
    Contents expected;                  ///< There.
    std::optional<Order::Submission> submission;
    bool races = false;
    outline::BufferPointer made;
    std::uint64_t flags = 0; ///< Of what it made, with those inherited.
    std::shared_ptr<const ArrayInfo> loaded;

    bool forbidden() const { return verdict == Verdict::forbidden; }
    Area area() const { return rule->area.value_or(family); }
};

} // namespace bufscope::check
