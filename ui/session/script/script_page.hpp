#pragma once

#include "common/editor_page.hpp"
#include "session/model/session.hpp"
#include "session/script/model/script_file.hpp"

class QHBoxLayout;
class QPushButton;

namespace bufscope::ui {

class EffectPane;
class Notice;
class ScriptEditor;

/// Edits a script, and runs it only when told to.
class ScriptPage : public EditorPage {
    Q_OBJECT
public:
    /// `path` is empty for a script that has no file yet.
    ScriptPage(Session& session, std::string_view text, const QString& path, QWidget* parent = nullptr);
    ~ScriptPage() override;

    bool run() override;
    bool has_unsaved_work() const override;
    /// As it stands now.
    ScriptFile script() const;

signals:
    void buffer_requested(const std::string& name);

protected:
    std::string text() const override;
    FileType file_type() const override { return {{"Bufscope scripts (*.bufscope)"}, "script.bufscope"}; }
    void mark_saved() override;
    void complain(const QString& message) override;

private:
    QHBoxLayout* make_controls();
    void update_state(bool moved);
    void update_notice();

    Session& session_;
    ScriptEditor* editor_;
    EffectPane* effect_;
    Notice* notice_;
    QPushButton* show_line_;
    int noticed_line_ = 0;
    QString doubt_; ///< What the notice last said against a script that has run to its end.
    QAction *run_, *step_, *back_, *to_here_, *jump_, *over_, *stop_;
};

} // namespace bufscope::ui
