#pragma once

#include "tools/capture/model/capture_model.hpp"

#include <QTreeWidget>

namespace bufscope::ui {

/// A capture's findings, the worst first, and then its notes.
class FindingsList : public QTreeWidget {
public:
    explicit FindingsList(CaptureModel& model);

private:
    void fill();
    void add_note(const QString& text);
    void follow_selection();

    CaptureModel& model_;
    std::size_t listed_ = 0;
};

} // namespace bufscope::ui
