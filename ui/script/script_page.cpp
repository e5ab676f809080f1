#include "script/script_page.hpp"

#include "common/theme.hpp"
#include "session/strings.hpp"

#include <QPushButton>
#include <QVBoxLayout>

namespace bufscope::ui {
namespace {

/// Laying out one line of megabytes would stall the window.
QString with_long_lines_cut(std::string_view text) {
    QString shown;
    while (!text.empty()) {
        const std::size_t length = std::min(text.find('\n'), text.size());
        QString line = shortened(text.substr(0, length), 2000);
        // These would start a line in the view but not in the script.
        shown += line.remove('\r').replace(QChar::ParagraphSeparator, ' ').replace(QChar::LineSeparator, ' ') + '\n';
        text.remove_prefix(std::min(length + 1, text.size()));
    }
    return shown;
}

} // namespace

ScriptPage::ScriptPage(Session& session, ScriptFile script, QWidget* parent)
    : Page(parent), session_(session), script_(std::move(script)), sequence_(session), text_(new CodeView),
      notice_(new Notice), run_(new QPushButton(line_icon("run"), "Run script")),
      step_(new QPushButton(line_icon("step"), "Step")), stop_(new QPushButton(line_icon("stop"), "Stop")),
      rewind_(new QPushButton(line_icon("refresh"), "Back to the top")) {
    sequence_.load(script_.commands, script_.folder);
    text_->setAccessibleName("Script");
    text_->setReadOnly(true);
    text_->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    text_->dim_comments("#");
    text_->setPlainText(with_long_lines_cut(std::exchange(script_.text, {})));
    run_->setToolTip("Run from the marked line, and stop at the first failure (Ctrl+Return)");
    step_->setToolTip("Run the marked line (F10)");
    step_->setShortcut(Qt::Key_F10);
    rewind_->setToolTip("Mark the first command again. What has run is not undone.");

    auto* controls = new QHBoxLayout;
    controls->setContentsMargins(6, 4, 6, 4);
    controls->setSpacing(6);
    for (QPushButton* button : {run_, step_, stop_, rewind_}) {
        controls->addWidget(button);
    }
    controls->addStretch();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(controls);
    layout->addWidget(text_, 1);
    layout->addWidget(notice_);
    setFocusProxy(text_);

    connect(run_, &QPushButton::clicked, this, &ScriptPage::run);
    connect(step_, &QPushButton::clicked, this, [this] { begin(true); });
    connect(stop_, &QPushButton::clicked, &session, &Session::cancel);
    connect(rewind_, &QPushButton::clicked, this, [this] {
        sequence_.rewind();
        report(std::nullopt);
    });
    connect(&sequence_, &Sequence::advanced, this, [this] {
        text_->mark_line(script_.lines[sequence_.position()], false);
        notice_->inform(QString("Running command %1 of %2…").arg(sequence_.position() + 1).arg(sequence_.size()));
    });
    connect(&sequence_, &Sequence::stopped, this, &ScriptPage::report);
    connect(&session, &Session::state_changed, this, &ScriptPage::update_controls);
    report(std::nullopt);
}

bool ScriptPage::run() {
    begin(false);
    return true;
}

void ScriptPage::begin(bool one_step) {
    if (run_->isEnabled()) {
        // Otherwise the focus would leave the page with the button that is about to be disabled.
        text_->setFocus();
        one_step ? sequence_.step() : sequence_.run();
        update_controls();
    }
}

void ScriptPage::update_controls() {
    const bool can_start = session_.ready() && !sequence_.running() && sequence_.position() < sequence_.size();
    run_->setEnabled(can_start);
    step_->setEnabled(can_start);
    stop_->setEnabled(sequence_.running());
    rewind_->setEnabled(!sequence_.running() && sequence_.position() > 0);
}

void ScriptPage::report(const std::optional<Failure>& failure) {
    const std::size_t done = sequence_.position();
    const bool at_end = done == sequence_.size();
    if (failure || (script_.flaw && (at_end || done == 0))) {
        const int line = failure ? script_.lines[done] : script_.flaw_line;
        text_->mark_line(line, true);
        notice_->complain(QString("Line %1: ").arg(line) + failure_text(failure ? *failure : *script_.flaw));
    } else if (at_end) {
        text_->mark_line(0, false);
        notice_->inform(done == 0 ? QString("This script has no commands.")
                                  : QString("✓ All %1 commands ran.").arg(done));
    } else {
        text_->mark_line(script_.lines[done], false);
        notice_->inform(done == 0 ? QString("Nothing runs until you say so. Read the script first if it is not yours.")
                                  : QString("%1 of %2 commands have run.").arg(done).arg(sequence_.size()));
    }
    update_controls();
}

} // namespace bufscope::ui
