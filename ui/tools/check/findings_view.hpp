#pragma once

#include "tools/check/model/check_runs.hpp"

#include <QSplitter>

class QListWidget;
class QStackedWidget;
class QTabBar;
class QTextBrowser;
class QToolButton;

namespace bufscope::ui {

class CodeView;

/// The findings of all devices, beside the chosen one: in words, as a script, as C and as Markdown.
class FindingsView : public QSplitter {
    Q_OBJECT
public:
    explicit FindingsView(const CheckRuns& runs, QWidget* parent = nullptr);

    /// Shows the area's first finding, or its next if one is shown. Without any, how the device did.
    void choose(int device, std::optional<check::Area> area);
    /// Null if none is shown.
    const DeviceCheck* current_device() const;
    const check::Finding* current_finding() const;

signals:
    void script_requested();
    void copied(const QString& what);

private:
    QWidget* make_detail();
    void list_findings();
    void note_choice();
    void show_current();
    QString text_for_tab(int tab) const;

    const CheckRuns& runs_;
    int device_ = -1, finding_ = -1;
    std::string chosen_id_; ///< Of the finding that the user chose. The findings are sorted when a run ends.
    std::optional<check::Area> area_;
    bool following_ = true; ///< The user has chosen nothing since the run began.
    QListWidget* list_;
    QTabBar* tabs_;
    QToolButton *open_, *copy_;
    QStackedWidget* pages_;
    QTextBrowser* words_;
    CodeView* code_;
    QString shown_html_;
};

} // namespace bufscope::ui
