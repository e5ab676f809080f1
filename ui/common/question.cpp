#include "common/question.hpp"

#include <QFileDialog>
#include <QMessageBox>
#include <QPushButton>

namespace bufscope::ui {

bool agrees(const QString& problem, const QString& go_on, QWidget* parent) {
    QMessageBox box(QMessageBox::Warning, "Bufscope", problem, QMessageBox::Cancel, parent->window());
    box.setTextFormat(Qt::PlainText);
    const QPushButton* agreed = box.addButton(go_on, QMessageBox::DestructiveRole);
    box.setDefaultButton(QMessageBox::Cancel);
    box.exec();
    return box.clickedButton() == agreed;
}

Decision ask_to_keep(const QString& problem, const QString& keep, const QString& lose, QWidget* parent) {
    QMessageBox box(QMessageBox::Warning, "Bufscope", problem, QMessageBox::Cancel, parent->window());
    box.setTextFormat(Qt::PlainText);
    box.setDefaultButton(box.addButton(keep, QMessageBox::AcceptRole));
    box.addButton(lose, QMessageBox::DestructiveRole);
    box.exec();
    const QMessageBox::ButtonRole role = box.buttonRole(box.clickedButton());
    return role == QMessageBox::AcceptRole        ? Decision::keep
           : role == QMessageBox::DestructiveRole ? Decision::lose
                                                  : Decision::cancel;
}

QString ask_where_to_save(QWidget* parent, const QString& title, const QString& proposed, const QStringList& filters,
                          bool confirm) {
    QFileDialog dialog(parent->window(), title, {}, filters.join(";;"));
    const auto follow_filter = [&dialog](const QString& filter) {
        dialog.setDefaultSuffix(filter.section("*.", 1, 1).chopped(1));
    };
    follow_filter(filters.front());
    QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog, follow_filter);
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setOption(QFileDialog::DontConfirmOverwrite, !confirm);
    dialog.selectFile(proposed);
    return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().front() : QString();
}

} // namespace bufscope::ui
