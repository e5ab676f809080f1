#pragma once

#include "inspector/buffer/model/contents.hpp"

namespace bufscope::ui {

/// Looks for the nearest match or difference in ever longer stretches, so that a near one costs little.
class Seeker : public QObject {
    Q_OBJECT
public:
    explicit Seeker(Contents& contents);
    ~Seeker() override;

    /// Finds the first that starts at `from_byte` or later, or the last before it, and goes round the end.
    /// `whole` starts at the buffer's start, and asks for matches of `match_bytes` each or for a comparison.
    void seek(Query whole, std::uint64_t match_bytes, std::uint64_t from_byte, bool forward);
    void stop();

signals:
    void found(bufscope::ui::ByteSpan span);
    /// The reason is empty if there is none to find.
    void missed(const QString& reason);

private:
    void ask_next();
    std::optional<std::uint64_t> hit_byte(const Analysis& analysis) const;

    Contents& contents_;
    Query whole_;
    std::uint64_t match_bytes_ = 1;
    std::uint64_t position_ = 0, remaining_ = 0, stride_ = 0; ///< In elements.
    bool forward_ = true;
    std::optional<RequestId> request_;
    std::uint64_t generation_ = 0;
};

} // namespace bufscope::ui
