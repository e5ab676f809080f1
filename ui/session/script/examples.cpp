#include "session/script/examples.hpp"

static void link_examples() {
    Q_INIT_RESOURCE(examples);
}

namespace bufscope::ui {

Examples::Examples() {
    link_examples();
}

QStringList Examples::names() const {
    return QDir(":/examples").entryList({"*.bufscope"}, QDir::Files, QDir::Name);
}

QString Examples::path(const QString& name) {
    if (!folder_) {
        folder_.emplace();
        for (const QFileInfo& file : QDir(":/examples").entryInfoList(QDir::Files)) {
            QFile::copy(file.filePath(), folder_->filePath(file.fileName()));
        }
    }
    return folder_->isValid() ? folder_->filePath(name) : ":/examples/" + name;
}

} // namespace bufscope::ui
