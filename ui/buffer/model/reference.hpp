#pragma once

#include "buffer/model/contents.hpp"
#include "buffer/model/notation.hpp"

namespace bufscope::ui {

/// What a buffer is being compared with, value by value and each in its own type.
class Reference {
public:
    /// Compares as many values as both have. Throws if `range` names none.
    Reference(const Contents& subject, const std::string& range, double atol, double rtol);

    Contents& contents() { return contents_; }
    const Contents& contents() const { return contents_; }
    /// Its elements have as many lanes as the subject's.
    const Stretch& stretch() const { return asked_.reference; }
    Query query() const;
    Command command() const;
    /// The subject's bytes correspond one to one to the reference's.
    bool alike() const { return stretch().type.scalar == subject_.buffer().type.scalar; }

    /// The bytes that stand opposite the subject's. Empty past the end, or where that would split a value.
    ByteSpan opposite(ByteSpan span) const;
    /// Fetches what stands opposite a strip of the subject.
    void watch(const void* viewer, const Strip& strip);
    /// Whether a value that these bytes meet is beyond the tolerance. False until both sides have been fetched.
    bool differs(ByteSpan span) const;

private:
    const Contents& subject_;
    Contents contents_;
    AskComparison asked_;
};

} // namespace bufscope::ui
