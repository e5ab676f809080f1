#pragma once

#include <QWidget>

#include <thread>

class QLineEdit;
class QPushButton;

namespace bufscope::replay {
struct Outcome;
}

namespace bufscope::ui {

class DeviceBox;
class Notice;
class Shell;

/// Asks whether to run a capture's kernels, replays it on a thread of its own, and gives the result.
class ReplayBar : public QWidget {
    Q_OBJECT
public:
    ReplayBar(Shell& shell, QString path);

    /// Nothing runs until the user agrees.
    void ask();
    bool running() const { return running_; }

private:
    void start();
    void finish(const replay::Outcome& outcome);
    void set_running(bool running);

    Shell& shell_;
    QString path_, script_;
    Notice* notice_;
    DeviceBox* device_;
    QLineEdit *atol_, *rtol_;
    QPushButton *run_, *open_, *close_;
    bool running_ = false;
    std::jthread thread_; ///< Last, so that it ends before the rest.
};

} // namespace bufscope::ui
