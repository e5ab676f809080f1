#pragma once

#include "common/widgets.hpp"
#include "core/memtest.hpp"

namespace bufscope::ui {

/// The memory tests, each with a box to choose it and with its figures.
class MemoryTestList : public TickList {
public:
    MemoryTestList();

    std::vector<std::string> chosen() const;
    /// All, if `names` is empty.
    void choose(const std::vector<std::string>& names);
    /// The choice is locked while a test is `running`.
    void show_scores(const MemtestUpdate& result, bool running);

    QSize sizeHint() const override;
};

} // namespace bufscope::ui
