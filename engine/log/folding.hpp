#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace bufscope::timeline {

/// An axis on which the time without work is shortened. Work takes microseconds, and typing it takes seconds.
/// Wherever work runs, one unit of the axis is one nanosecond. A new one folds nothing.
class Folding {
public:
    struct Fold {
        std::int64_t start, end;
        std::int64_t width; ///< On the axis.
    };

    /// The time from the last that it has heard of until `end` takes no more room than `width`.
    void shorten_until(std::int64_t end, std::int64_t width);
    /// Work ran then, which may only become known later.
    void keep(std::int64_t start, std::int64_t end);

    double place_of(std::int64_t time) const;
    std::int64_t time_at(double place) const;
    /// The first that ends after this time, or null.
    const Fold* fold_after(std::int64_t time) const;

private:
    static std::int64_t saving(const Fold& fold);
    std::int64_t saved_before(std::size_t fold) const;

    std::vector<Fold> folds_;
    std::vector<std::int64_t> savings_;            ///< A Fenwick tree over `folds_`.
    std::map<std::int64_t, std::size_t> in_force_; ///< The folds that still save any room, by their ends.
    std::int64_t reached_ = 0;
};

} // namespace bufscope::timeline
