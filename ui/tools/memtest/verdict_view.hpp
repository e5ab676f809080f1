#pragma once

#include "common/labels.hpp"
#include "tools/memtest/model/memtest_run.hpp"

namespace bufscope::ui {

/// What a memory test has found, in words: the verdict, its causes, and what ECC did.
class VerdictView : public RichText {
public:
    explicit VerdictView(const MemtestRun& run);

    void refresh();
    QSize sizeHint() const override;

private:
    const MemtestRun& run_;
};

} // namespace bufscope::ui
