#include "session/kernel/picture_room.hpp"
#include "shell/window/documents.hpp"
#include "shell/window/shell.hpp"
#include "tools/capture/capture_page.hpp"

#include <QFileInfo>
#include <QMainWindow>

namespace bufscope::ui {

CapturePage* show_capture(Shell& shell, const QString& path, bool live) {
    const QFileInfo file(path);
    CapturePage* page = nullptr;
    for (CapturePage* open : shell.workspace->findChildren<CapturePage*>()) {
        if (open->model().path() == file.absoluteFilePath() ||
            (file.exists() && QFileInfo(open->model().path()) == file)) {
            page = open;
        }
    }
    if (CapturePage* old = page; old == nullptr || live || old->is_outdated()) {
        page = new CapturePage(file.absoluteFilePath(), live);
        shell.workspace->add_page(page, "capture", file.fileName());
        shell.workspace->close_page(shell.workspace->indexOf(old));
    }
    shell.workspace->setCurrentWidget(page);
    page->setFocus();
    return page;
}

void add_capture_feature(Shell& shell) {
    QObject::connect(shell.documents, &Documents::capture_requested, &shell,
                     [&shell](const QString& path) { show_capture(shell, path); });

    // The docks come back before a kernel's page takes their room, and go after it has given that back.
    auto* room = new PictureRoom(*shell.window);
    const auto wants_room = [&shell] {
        return qobject_cast<CapturePage*>(shell.workspace->currentWidget()) != nullptr;
    };
    QObject::connect(shell.workspace, &Workspace::currentChanged, room, [room, wants_room] {
        if (!wants_room() && room->taken()) {
            room->give_back();
        }
    });
    const auto take_room = [room, wants_room] {
        if (wants_room()) {
            room->take();
        }
    };
    QObject::connect(shell.workspace, &Workspace::currentChanged, room, take_room, Qt::QueuedConnection);
}

} // namespace bufscope::ui
