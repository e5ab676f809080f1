#include "shell/window/documents.hpp"

#include "common/question.hpp"
#include "language/script.hpp"
#include "session/kernel/kernel_page.hpp"
#include "session/model/replay.hpp"
#include "session/model/strings.hpp"
#include "session/script/script_page.hpp"

#include <QFileDialog>
#include <QMenu>
#include <QMessageBox>

namespace bufscope::ui {
namespace {

template <class Editor>
Editor* page_of_file(const Workspace& workspace, const QString& path) {
    const QList<Editor*> open = workspace.findChildren<Editor*>();
    const auto found = std::ranges::find_if(open, [&](const Editor* page) { return page->shows_file(path); });
    return found != open.end() ? *found : nullptr;
}

} // namespace

Documents::Documents(Session& session, Workspace& workspace, Notice& notice, QObject* parent)
    : QObject(parent), session_(session), workspace_(workspace), notice_(notice) {}

void Documents::open(const QString& path) {
    const QFileInfo file(path);
    const QString suffix = file.suffix().toLower();
    if (suffix == "json") {
        emit report_requested(path);
    } else if (suffix == "md") {
        emit lesson_requested(path);
    } else if (suffix == "bufscope" || suffix == "cl" || suffix == "cu" || !file.isFile()) {
        open_text(path); // It also says why something is no file.
    } else {
        open_data(path, true);
    }
}

void Documents::open_text(const QString& path) {
    try {
        if (const QString suffix = QFileInfo(path).suffix().toLower(); suffix == "cl" || suffix == "cu") {
            show_kernel(path);
        } else {
            show_script(read_script_text(path), path);
        }
        workspace_.currentWidget()->setFocus();
    } catch (const Error& error) {
        notice_.complain(failure_text(error));
    }
}

void Documents::show_script(std::string_view text, const QString& path) {
    auto* page = page_of_file<ScriptPage>(workspace_, path);
    if (page == nullptr) {
        page = new ScriptPage(session_, text, path);
        connect(page, &ScriptPage::buffer_requested, &workspace_, &Workspace::show_buffer);
        workspace_.add_page(page, "script", page->windowTitle());
    }
    workspace_.setCurrentWidget(page);
    page->setFocus();
}

void Documents::new_script() {
    show_script({}, {});
}

void Documents::edit_log() {
    show_script(script_text(session_.log().script_lines()), {});
}

void Documents::choose_and_open() {
    const QString filters = "All files (*);;Arrays and tables (*.npy *.npz *.safetensors *.csv *.tsv *.txt);;"
                            "Scripts and kernels (*.bufscope *.cl *.cu);;Reports (*.json);;Lessons (*.md)";
    for (const QString& path : QFileDialog::getOpenFileNames(notice_.window(), "Open", folder_, filters)) {
        folder_ = QFileInfo(path).absolutePath();
        open(path);
    }
}

void Documents::add_examples(QMenu& menu) {
    for (const QString& name : examples_.names()) {
        const QString title = capitalised(QFileInfo(name).completeBaseName().replace('-', ' ').replace('_', ' '));
        menu.addAction(line_icon("script"), title, this, [this, name] { open(examples_.path(name)); });
    }
}

void Documents::show_kernel(const QString& path) {
    auto* page = page_of_file<KernelPage>(workspace_, path);
    if (page == nullptr) {
        page = new KernelPage(session_, path);
        connect(page, &KernelPage::form_requested, this, &Documents::form_requested);
        workspace_.add_page(page, "kernel", page->title());
    }
    workspace_.setCurrentWidget(page);
    page->setFocus();
}

void Documents::new_kernel() {
    show_kernel({});
}

void Documents::save_kernels_and_log() {
    for (KernelPage* page : workspace_.findChildren<KernelPage*>()) {
        if (page->path().isEmpty() || !page->has_unsaved_work()) {
            continue;
        }
        const QString problem = "“" + page->title() +
                                "” has changes that are in no file.\nThe log keeps its own copy of each kernel that "
                                "was built, so it may pass where that file would fail.";
        const Decision decision = ask_to_keep(problem, "&Save the kernel too", "&Only the log", page);
        if (decision == Decision::cancel || (decision == Decision::keep && !page->save())) {
            workspace_.setCurrentWidget(page);
            return;
        }
    }
    choose_and_save();
}

bool Documents::save(const QString& path) {
    std::vector<std::string> lines = session_.replay().history().script_lines();
    try {
        write_script(path, lines);
    } catch (const Error& error) {
        notice_.complain(failure_text(error));
        return false;
    }
    notice_.clear();
    path_ = path;
    saved_lines_ = std::move(lines);
    emit saved(path);
    return true;
}

bool Documents::choose_and_save() {
    QFileDialog dialog(notice_.window(), "Save the log as a script", {}, "Bufscope scripts (*.bufscope)");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("bufscope");
    dialog.selectFile(path_.isEmpty() ? "session.bufscope" : path_);
    return dialog.exec() == QDialog::Accepted && save(dialog.selectedFiles().front());
}

bool Documents::may_lose_log() {
    const std::vector<std::string> lines = session_.replay().history().script_lines();
    if (lines == saved_lines_ || !session_.replay().history().is_worth_saving()) {
        return true;
    }
    const auto answer = QMessageBox::question(notice_.window(), "Bufscope",
                                              "Save the log as a script?\nIt can rebuild this session's buffers.",
                                              QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel);
    return answer == QMessageBox::Discard || (answer == QMessageBox::Save && choose_and_save());
}

} // namespace bufscope::ui
