#pragma once

#include "session/kernel/model/live_kernel.hpp"
#include "session/kernel/picture_view.hpp"

class QComboBox;
class QLineEdit;
class QListWidget;
class QSpinBox;
class QTabBar;

namespace bufscope::ui {

/// The picture of a kernel's simulation, the controls that choose what it shows, and the simulator's errors.
class PicturePanel : public QWidget {
    Q_OBJECT
public:
    explicit PicturePanel(LiveKernel& kernel);

    void choose_access(std::size_t access);
    void choose_line(int line);
    void step(int warps, int iterations, int accesses);
    void show_buffer(bool buffer);

    const SimulationCursor& cursor() const { return cursor_; }
    PictureView& view() const { return *view_; }

signals:
    void access_changed();
    void error_chosen(int line);
    void export_requested();

private:
    void take_simulation();
    void show_status();
    /// After the user has moved the cursor. It simulates again for a request that was not kept.
    void follow_cursor();
    void show_cursor();

    LiveKernel& kernel_;
    SimulationCursor cursor_;
    QTabBar* tabs_;
    QComboBox* accesses_;
    QSpinBox* warp_;
    QSpinBox* iteration_;
    QLineEdit* group_;
    QListWidget* errors_;
    PictureView* view_;
};

} // namespace bufscope::ui
