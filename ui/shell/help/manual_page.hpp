#pragma once

#include "common/page.hpp"

class QLabel;
class QLineEdit;

namespace bufscope::ui {

class ManualView;

/// The manual, with a list of its pages and a search within one.
class ManualPage : public Page {
    Q_OBJECT
public:
    explicit ManualPage(QWidget* parent = nullptr);

    ManualView& view() const { return *view_; }

private:
    /// Marks every match, and goes `step` matches on from the selection. With 0 it stays on one that still matches.
    void search(int step);

    ManualView* view_;
    QLineEdit* search_field_;
    QLabel* count_;
};

} // namespace bufscope::ui
