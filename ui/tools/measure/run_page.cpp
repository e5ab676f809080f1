#include "tools/measure/run_page.hpp"

#include "common/theme.hpp"
#include "session/model/log_model.hpp"

#include <QBoxLayout>
#include <QFileDialog>
#include <QPushButton>
#include <QStackedWidget>
#include <QTabBar>

namespace bufscope::ui {

RunPage::RunPage(QWidget* parent)
    : Page(parent), rows_(new QVBoxLayout(this)), toolbar_(new QHBoxLayout), start_(new QPushButton),
      status_(new Caption), tabs_(new QTabBar), views_(new QStackedWidget), notice_(new Notice) {
    rows_->setContentsMargins(0, 0, 0, 0);
    rows_->setSpacing(0);
    rows_->addLayout(toolbar_);
    toolbar_->setContentsMargins(6, 4, 6, 4);
    toolbar_->setSpacing(6);
    toolbar_->addWidget(start_);
    tabs_->setDocumentMode(true);
    tabs_->setExpanding(false);
    tabs_->setDrawBase(false);
    setFocusProxy(start_);
    connect(start_, &QPushButton::clicked, this, [this] { running() ? cancel() : void(run()); });
    connect(notice_->add_button("&Dismiss"), &QPushButton::clicked, notice_, &Notice::clear);
}

void RunPage::update_start_button(const QString& verb) {
    start_->setText(running() ? "Cancel" : verb);
    start_->setIcon(line_icon(running() ? "stop" : "run"));
}

void RunPage::attempt(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        notice_->complain(failure_text(error));
    }
}

QString RunPage::ask_where_to_save(const QString& title, const QString& name, const std::vector<FileType>& types) {
    QStringList filters;
    for (const FileType& type : types) {
        filters << QString("%1 (*.%2)").arg(type.title, type.suffix);
    }
    QFileDialog dialog(this, title, {}, filters.join(";;"));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(types.front().suffix);
    dialog.selectFile(name);
    connect(&dialog, &QFileDialog::filterSelected, this, [&](const QString& filter) {
        dialog.setDefaultSuffix(types[std::max<qsizetype>(filters.indexOf(filter), 0)].suffix);
    });
    return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().front() : QString();
}

} // namespace bufscope::ui
