// What is asked before the window closes, or turns to other devices.
#include "shell/window/documents.hpp"

#include "common/editor_page.hpp"
#include "common/question.hpp"
#include "session/model/strings.hpp"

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
bool agrees_to_all(const QString& problem, const QStringList& list, const QString& go_on, QWidget* window) {
    return list.isEmpty() || agrees(problem + "\n\n" + list.join('\n'), go_on, window);
}

} // namespace

bool Documents::may_change_devices() {
    std::vector<Work> bound = work_;
    std::erase_if(bound, [](const Work& work) { return !work.bound_to_devices; });
    return agrees_to_all(unsaved_results, names_of(bound, &Work::unsaved), "&Discard", notice_.window()) &&
           may_lose_log();
}

// Nothing is stopped here, since a later question may yet keep the window open. The workers end with their owners.
bool Documents::may_quit() {
    QStringList running = names_of(work_, &Work::running);
    if (session_.busy()) {
        running.push_front(shortened(session_.activity().toStdString(), 100));
    }
    if (!agrees_to_all("This has not ended yet:", running, "&Stop and quit", notice_.window()) ||
        !agrees_to_all(unsaved_results, names_of(work_, &Work::unsaved), "&Discard and quit", notice_.window())) {
        return false;
    }
    // A running script may open and close tabs while a question waits.
    QList<QPointer<EditorPage>> pages;
    for (int index = 0; index < workspace_.count(); ++index) {
        pages.push_back(qobject_cast<EditorPage*>(workspace_.widget(index)));
    }
    for (const QPointer<EditorPage>& page : pages) {
        if (page && page->has_unsaved_work()) {
            workspace_.setCurrentWidget(page);
            if (!page->may_close()) {
                return false;
            }
        }
    }
    return may_lose_log();
}

} // namespace bufscope::ui
