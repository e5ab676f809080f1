#pragma once

#include "common/code_view.hpp"
#include "common/labels.hpp"
#include "common/page.hpp"
#include "script/model/script_file.hpp"
#include "session/sequence.hpp"

namespace bufscope::ui {

/// Shows a script, and runs it only when told to.
class ScriptPage : public Page {
    Q_OBJECT
public:
    ScriptPage(Session& session, ScriptFile script, QWidget* parent = nullptr);

    bool run() override;
    /// As it stands now.
    ScriptFile script() const { return script_; }
    QString path() const { return script_.path; }

private:
    void begin(bool one_step);
    void update_controls();
    void report(const std::optional<Failure>& failure);

    Session& session_;
    ScriptFile script_;
    Sequence sequence_;
    CodeView* text_;
    Notice* notice_;
    QPushButton* run_;
    QPushButton* step_;
    QPushButton* stop_;
    QPushButton* rewind_;
};

} // namespace bufscope::ui
