#pragma once

#include "common/labels.hpp"
#include "common/page.hpp"
#include "inspector/files/model/file_preview.hpp"
#include "session/model/session.hpp"

#include <QTimer>

#include <future>

class QComboBox;
class QGridLayout;
class QLineEdit;
class QTableWidget;

namespace bufscope::ui {

class CodeView;

/// Shows what a file holds under the choices that its format leaves, and loads it.
class LoadPage : public Page {
    Q_OBJECT
public:
    /// With `eager`, a file that leaves nothing to choose is loaded at once.
    LoadPage(Session& session, const QString& path, bool eager, QWidget* parent = nullptr);

    bool run() override;
    QString buffer_name() const;

signals:
    void loaded(const bufscope::Command& command, const bufscope::Result& result);
    void script_requested();

private:
    struct FieldStyle;

    /// Shows the options that the format has.
    void make_fields();
    QComboBox* make_field(const FieldStyle& style);
    Command command(const QString& name) const;
    void propose_name(const QString& like);
    void start_preview();
    void show_preview(const FilePreview& preview);
    void show_values(const FilePreview& preview);
    void update_controls();

    Session& session_;
    QString path_;
    files::Format format_;
    bool eager_;
    bool load_when_ready_ = false; ///< It loads as soon as there is a worker.
    bool loading_ = false, stale_ = false;
    QLineEdit* name_;
    std::vector<std::pair<std::string, QComboBox*>> fields_;
    QGridLayout* grid_ = nullptr;
    QComboBox* format_field_ = nullptr;
    QComboBox* parts_ = nullptr;
    QPushButton* load_;
    Notice* status_;
    QPushButton* as_script_;
    QTableWidget* values_;
    CodeView* start_;
    QTimer debounce_, poll_;
    std::future<FilePreview> pending_preview_;
};

} // namespace bufscope::ui
