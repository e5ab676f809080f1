#pragma once

#include "session/model/session.hpp"
#include "tools/measure/run_page.hpp"
#include "tools/memtest/model/memtest_run.hpp"

class QCheckBox;
class QDoubleSpinBox;
class QLineEdit;
class QSpinBox;

namespace bufscope::ui {

class DeviceBox;
class MemoryTestList;
class RecordView;
class VerdictView;

/// Starts and stops a memory test, and shows what it finds.
class MemtestPage : public RunPage {
    Q_OBJECT
public:
    MemtestPage(Session& session, MemtestRun& test, QWidget* parent = nullptr);

    bool run() override;
    bool may_close() override;
    /// As JSON if the name ends so, else as text. It replaces any such file.
    void save_report(const QString& path);

private:
    bool running() const override { return test_.running(); }
    void cancel() override { test_.cancel(); }
    void set_up_tools();
    QLayout* make_options();
    QWidget* make_overview();
    void list_devices();
    void show_request(const MemtestRequest& request);
    MemtestRequest request() const;
    void start(const MemtestRequest& request, Session::Suspension suspension);
    void refresh();
    QString status_text() const;

    Session& session_;
    MemtestRun& test_;
    QTabBar* tabs_;
    DeviceBox* device_;
    QLineEdit* size_;
    QToolButton* save_;
    QSpinBox* passes_;
    QCheckBox* loop_;
    QCheckBox* stop_;
    QDoubleSpinBox* fade_;
    QProgressBar* progress_;
    MemoryTestList* list_;
    RecordView* records_;
    VerdictView* verdict_;
};

} // namespace bufscope::ui
