// What is asked before the window closes, or turns to other devices.
#include "window/documents.hpp"

#include "script/script_editor.hpp"
#include "session/strings.hpp"

#include <QMessageBox>
#include <QPushButton>

namespace bufscope::ui {
namespace {

constexpr auto unsaved_results = "These results are in no file. To keep them, cancel and save them from their page.";

QStringList names_of(const std::vector<Documents::Work>& all, std::function<bool()> Documents::Work::* state) {
    QStringList names;
    for (const Documents::Work& work : all) {
        if (work.*state && (work.*state)()) {
            names.push_back(work.name);
        }
    }
    return names;
}

/// An empty list needs no question.
bool agrees(const QString& problem, const QStringList& list, const QString& go_on, QWidget* window) {
    if (list.isEmpty()) {
        return true;
    }
    QMessageBox box(QMessageBox::Warning, "Bufscope", problem + "\n\n" + list.join('\n'), QMessageBox::Cancel, window);
    box.setTextFormat(Qt::PlainText);
    const QPushButton* agreed = box.addButton(go_on, QMessageBox::DestructiveRole);
    box.setDefaultButton(QMessageBox::Cancel);
    box.exec();
    return box.clickedButton() == agreed;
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

bool Documents::may_change_devices() {
    std::vector<Work> bound = work_;
    std::erase_if(bound, [](const Work& work) { return !work.bound_to_devices; });
    return agrees(unsaved_results, names_of(bound, &Work::unsaved), "&Discard", notice_.window()) && may_lose_log();
}

// Nothing is stopped here, since a later question may yet keep the window open. The workers end with their owners.
bool Documents::may_quit() {
    QStringList running = names_of(work_, &Work::running);
    if (session_.busy()) {
        running.push_front(shortened(session_.activity().toStdString(), 100));
    }
    if (!agrees("This has not ended yet:", running, "&Stop and quit", notice_.window()) ||
        !agrees(unsaved_results, names_of(work_, &Work::unsaved), "&Discard and quit", notice_.window())) {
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
