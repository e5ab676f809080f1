#pragma once

#include "tools/measure/model/request_queue.hpp"
#include "tools/measure/run_page.hpp"

class QLineEdit;
class QMenu;
class QStackedWidget;

namespace bufscope::ui {

class PlanPanel;
class ResultView;

/// Starts and stops measurements. It has a tab for choosing them, and one for each experiment that has results.
class MeasurePage : public RunPage {
    Q_OBJECT
public:
    /// The model and the queue outlive it, so that closing the tab ends no run.
    MeasurePage(Session& session, MeasurementModel& model, RequestQueue& queue, QWidget* parent = nullptr);

    void choose_device(const QString& id);
    bool run() override;
    /// Shows a saved report beside the runs that are there. A bad one is refused in place.
    void open_report(const QString& path);
    /// Writes the chart in front (.png, .pdf, .svg) or the runs (.html, .csv, .json), replacing any such file.
    void export_to(const QString& path);

private:
    bool running() const override { return session_.measuring(); }
    void cancel() override { session_.cancel(); }
    QToolButton* menu_button(const QString& icon, const QString& title, void (MeasurePage::*fill)(QMenu*));
    void list_runs(QMenu* menu);
    void list_exports(QMenu* menu);
    void update_tabs();
    void show_tab(const QString& experiment);
    void show_current_tab();
    void update_controls();
    void take_point(const Measurement& point);
    void take_end(const QStringList& problems, bool cancelled);

    Session& session_;
    MeasurementModel& model_;
    RequestQueue& queue_;
    QTabBar* tabs_;
    QStackedWidget* views_;
    QLineEdit* sizes_;
    PlanPanel* plan_;
    ResultView* results_;
    /// The tab in front follows the running experiment until the user chooses one.
    bool following_ = false;
};

} // namespace bufscope::ui
