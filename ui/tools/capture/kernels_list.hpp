#pragma once

#include "tools/capture/model/capture_model.hpp"

#include <QTreeWidget>

namespace bufscope::ui {

/// Each kernel's launches and time in all processes, the longest first. Choosing one goes to its longest launch.
class KernelsList : public QTreeWidget {
public:
    explicit KernelsList(CaptureModel& model);

private:
    void fill();

    CaptureModel& model_;
    std::vector<std::string> names_;
};

} // namespace bufscope::ui
