#pragma once

#include "tools/memtest/model/memtest_run.hpp"

#include <QTextBrowser>

namespace bufscope::ui {

/// What a memory test has found, in words: the verdict, its causes, and what ECC did.
class VerdictView : public QTextBrowser {
public:
    explicit VerdictView(const MemtestRun& run);

    void refresh();
    QSize sizeHint() const override;

protected:
    void changeEvent(QEvent* event) override;

private:
    const MemtestRun& run_;
    QString html_;
};

} // namespace bufscope::ui
