// What is asked before the window closes.
#include "window/documents.hpp"

#include "check/model/check_runs.hpp"
#include "memtest/model/memtest_run.hpp"
#include "script/script_editor.hpp"
#include "session/strings.hpp"

#include <QMessageBox>
#include <QPushButton>

namespace bufscope::ui {
namespace {

QStringList running_work(const Session& session, const QWidget& window) {
    QStringList work;
    if (session.busy()) {
        work.push_back(shortened(session.activity().toStdString(), 100));
    }
    if (std::ranges::any_of(window.findChildren<CheckRuns*>(), &CheckRuns::running)) {
        work.push_back("A check");
    }
    if (std::ranges::any_of(session.findChildren<MemtestRun*>(), &MemtestRun::running)) {
        work.push_back("The memory test");
    }
    return work;
}

bool may_stop_work(const QStringList& work, QWidget* window) {
    QMessageBox box(QMessageBox::Warning, "Bufscope", "This has not ended yet:\n\n" + work.join('\n'),
                    QMessageBox::Cancel, window);
    box.setTextFormat(Qt::PlainText);
    const QPushButton* stop = box.addButton("&Stop and quit", QMessageBox::DestructiveRole);
    box.setDefaultButton(QMessageBox::Cancel);
    box.exec();
    return box.clickedButton() == stop;
}

bool may_lose_edits(Page& page, const QString& title) {
    auto* script = page.findChild<ScriptEditor*>(); // A kernel's editor writes no file.
    QMessageBox box(QMessageBox::Warning, "Bufscope", "“" + title + "” has changes that are in no file.",
                    QMessageBox::Discard | QMessageBox::Cancel, page.window());
    box.setTextFormat(Qt::PlainText);
    box.setDefaultButton(script != nullptr ? box.addButton(QMessageBox::Save)
                                           : qobject_cast<QPushButton*>(box.button(QMessageBox::Cancel)));
    const int answer = box.exec();
    if (answer == QMessageBox::Save) {
        emit script->save_requested();
    }
    return answer == QMessageBox::Discard || (answer == QMessageBox::Save && !page.has_unsaved_work());
}

} // namespace

// Nothing is stopped here, since a later question may yet keep the window open. The workers end with their owners.
bool Documents::may_quit() {
    if (const QStringList work = running_work(session_, *notice_.window());
        !work.isEmpty() && !may_stop_work(work, notice_.window())) {
        return false;
    }
    // A running script may open and close tabs while a question waits.
    QList<QPointer<Page>> pages;
    for (int index = 0; index < workspace_.count(); ++index) {
        pages.push_back(qobject_cast<Page*>(workspace_.widget(index)));
    }
    for (const QPointer<Page>& page : pages) {
        if (page && page->has_unsaved_work()) {
            workspace_.setCurrentWidget(page);
            if (!may_lose_edits(*page, workspace_.tabText(workspace_.indexOf(page)).replace("&&", "&").remove(" •"))) {
                return false;
            }
        }
    }
    return may_lose_log();
}

} // namespace bufscope::ui
