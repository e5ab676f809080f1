// bufscope-ui-tests [CLASS [Qt Test's arguments]]
#include "workbench.hpp"

#include <QApplication>
#include <QSettings>
#include <QTemporaryDir>

int main(int argc, char** argv) {
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    const QApplication application(argc, argv);
    const QTemporaryDir settings;
    QApplication::setOrganizationName("Bufscope");
    QSettings::setDefaultFormat(QSettings::IniFormat);
    QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, settings.path());

    QStringList arguments = QApplication::arguments();
    const QString wanted = arguments.size() > 1 && !arguments[1].startsWith('-') ? arguments.takeAt(1) : QString();
    int failures = 0;
    int ran = 0;
    for (const auto& make : bufscope::ui::test::suites()) {
        const std::unique_ptr<QObject> suite = make();
        if (wanted.isEmpty() || QString(suite->metaObject()->className()).endsWith("::" + wanted)) {
            QSettings().clear();
            failures += QTest::qExec(suite.get(), arguments);
            ++ran;
        }
    }
    if (ran == 0) {
        qWarning("There is no class of tests called %s", qPrintable(wanted));
    }
    return failures == 0 && ran > 0 ? 0 : 1;
}
