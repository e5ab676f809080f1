#include "log/folding.hpp"

#include <algorithm>
#include <cmath>

namespace bufscope::timeline {

std::int64_t Folding::saving(const Fold& fold) {
    return std::max<std::int64_t>(fold.end - fold.start - fold.width, 0);
}

std::int64_t Folding::saved_before(std::size_t fold) const {
    std::int64_t sum = 0;
    for (; fold > 0; fold &= fold - 1) {
        sum += savings_[fold - 1];
    }
    return sum;
}

void Folding::shorten_until(std::int64_t end, std::int64_t width) {
    if (const Fold fold{reached_, end, width}; saving(fold) > 0) {
        const std::size_t at = folds_.size();
        savings_.push_back(saving(fold) + saved_before(at) - saved_before(at & (at + 1)));
        folds_.push_back(fold);
        in_force_.emplace_hint(in_force_.end(), end, at);
    }
    reached_ = std::max(reached_, end);
}

/// Work starts because a command or other work lets it, so a fold that it meets is idle only after it.
void Folding::keep(std::int64_t start, std::int64_t end) {
    for (auto next = in_force_.upper_bound(start); next != in_force_.end() && folds_[next->second].start < end;) {
        Fold& fold = folds_[next->second];
        const std::int64_t before = saving(fold);
        fold.start = std::min(end, fold.end);
        for (std::size_t at = next->second; at < savings_.size(); at |= at + 1) {
            savings_[at] += saving(fold) - before;
        }
        next = saving(fold) == 0 ? in_force_.erase(next) : std::next(next);
    }
    reached_ = std::max(reached_, end);
}

double Folding::place_of(std::int64_t time) const {
    const auto fold = std::ranges::upper_bound(folds_, time, {}, &Fold::end);
    const auto place = static_cast<double>(time - saved_before(static_cast<std::size_t>(fold - folds_.begin())));
    if (fold == folds_.end() || time <= fold->start) {
        return place;
    }
    return place - static_cast<double>(saving(*fold)) * static_cast<double>(time - fold->start) /
                       static_cast<double>(fold->end - fold->start);
}

std::int64_t Folding::time_at(double place) const {
    const auto index_of = [this](const Fold& fold) { return static_cast<std::size_t>(&fold - folds_.data()); };
    const auto fold = std::ranges::partition_point(folds_, [&](const Fold& each) {
        return static_cast<double>(each.end - saved_before(index_of(each) + 1)) <= place;
    });
    const double time = place + static_cast<double>(saved_before(static_cast<std::size_t>(fold - folds_.begin())));
    if (fold == folds_.end() || saving(*fold) == 0 || time <= static_cast<double>(fold->start)) {
        return std::llround(time);
    }
    return fold->start + std::llround((time - static_cast<double>(fold->start)) / static_cast<double>(fold->width) *
                                      static_cast<double>(fold->end - fold->start));
}

const Folding::Fold* Folding::fold_after(std::int64_t time) const {
    const auto next = in_force_.upper_bound(time);
    return next == in_force_.end() ? nullptr : &folds_[next->second];
}

} // namespace bufscope::timeline
