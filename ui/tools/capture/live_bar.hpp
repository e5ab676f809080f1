#pragma once

#include "tools/capture/model/live_capture.hpp"

#include <QWidget>

class QComboBox;
class QLineEdit;
class QPlainTextEdit;
class QToolButton;

namespace bufscope::ui {

class Caption;
class Notice;

/// The buttons that stop and resume a live program, and where it stands.
class LiveBar : public QWidget {
public:
    /// `more` are put at its right end.
    LiveBar(std::shared_ptr<LiveCapture> capture, std::initializer_list<QWidget*> more);

private:
    void follow_capture();
    void give(const capture::Order& order);

    std::shared_ptr<LiveCapture> capture_;
    QToolButton *pause_, *continue_, *step_, *run_to_, *end_;
    QLineEdit* place_;
    QComboBox* processes_;
    Caption* status_;
    Notice* problem_;
};

/// The last lines that a program has printed.
QPlainTextEdit* make_output_pane(LiveCapture& capture);

} // namespace bufscope::ui
