#include "inspector/files/save_dialog.hpp"

#include "files/files.hpp"

#include <QFileDialog>
#include <QMessageBox>
#include <QPushButton>

namespace bufscope::ui {

QString choose_save_path(QWidget* window, const QString& title, const QString& proposed_path) {
    QFileDialog dialog(window, title);
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    // Some desktops would ask about the name before it has its extension.
    dialog.setOption(QFileDialog::DontConfirmOverwrite);
    dialog.setNameFilters({"NumPy array (*.npy)", "Safetensors (*.safetensors)", "Comma-separated text (*.csv)",
                           "Tab-separated text (*.tsv)", "Raw bytes (*.bin)"});
    dialog.selectFile(proposed_path);
    if (dialog.exec() != QDialog::Accepted) {
        return {};
    }
    const QString path = dialog.selectedFiles().front();
    return QFileInfo(path).suffix().isEmpty() ? path + dialog.selectedNameFilter().section('*', 1).chopped(1) : path;
}

std::optional<Command> confirmed_save(QWidget* window, const std::string& range, const QString& path) {
    const QFileInfo file(path);
    Command save{"save", {range, file.absoluteFilePath().toStdString()}};
    if (file.isFile()) {
        const bool merges = files::format_of(path.toStdString()) == files::Format::safetensors;
        QMessageBox question(
            QMessageBox::Warning, "Bufscope",
            file.fileName() +
                (merges
                     ? " exists. Save into it? A tensor with this buffer's name is replaced, and the others are kept."
                     : " exists. Replace it?"),
            QMessageBox::Cancel, window);
        question.setTextFormat(Qt::PlainText);
        const QPushButton* replace =
            question.addButton(merges ? "&Save into it" : "&Replace", QMessageBox::DestructiveRole);
        question.setDefaultButton(QMessageBox::Cancel);
        question.exec();
        if (question.clickedButton() != replace) {
            return std::nullopt;
        }
        save.set_option("overwrite", "yes");
    }
    return save;
}

} // namespace bufscope::ui
