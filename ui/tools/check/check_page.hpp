#pragma once

#include "common/labels.hpp"
#include "tools/check/model/check_runs.hpp"
#include "tools/measure/run_page.hpp"

#include <QPointer>

class QCheckBox;
class QComboBox;
class QSpinBox;
class QTemporaryDir;

namespace bufscope::ui {

class AreaGrid;
class FindingsView;
class ScriptPage;
class Shell;

/// Runs `check`, and shows what it finds. The results outlast the page.
class CheckPage : public RunPage {
    Q_OBJECT
public:
    /// Scripts that it hands on go to `scratch`.
    CheckPage(Shell& shell, CheckRuns& runs, const QTemporaryDir& scratch, QWidget* parent = nullptr);

    bool run() override;
    bool may_close() override;
    /// These choose what to check, and start. While a check is running they do nothing.
    void check_driver(const std::string& device_id);
    /// Null means the log.
    void check_script(ScriptPage* script);
    /// Makes a new folder in it for each device.
    void save_reports(const QString& folder);

private:
    bool running() const override { return runs_.running(); }
    void cancel() override { runs_.cancel(); }
    void set_up_tools();
    void list_sources();
    void list_second_devices();
    void update_controls();
    /// Throws what is wrong with the choices.
    check::Request make_request();
    bool may_replace_findings(const std::vector<std::string>& device_ids);
    void open_finding();

    Shell& shell_;
    CheckRuns& runs_;
    const QTemporaryDir& scratch_;
    std::vector<QPointer<ScriptPage>> scripts_; ///< As `source_` lists them, after the cases and the log.
    QComboBox *source_, *against_;
    QSpinBox *seconds_, *seed_;
    QCheckBox *large_, *include_data_;
    QToolButton* save_;
    AreaGrid* grid_;
    FindingsView* findings_;
    QProgressBar* progress_;
};

} // namespace bufscope::ui
