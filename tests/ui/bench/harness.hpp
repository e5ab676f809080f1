// What the window's benchmarks share.
#pragma once

#include <QApplication>
#include <QSettings>
#include <QTemporaryDir>

#include <cstdio>
#include <ctime>

namespace bufscope::ui {

/// The processor time that this thread has used.
inline double thread_ms() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

/// `run` takes the arguments and a scratch folder, and says whether all went well. Gives the exit status.
template <class Run>
int bench_main(int argc, char** argv, const Run& run) {
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    const QApplication application(argc, argv);
    // The user's own arrangement of the window would change what is painted.
    const QTemporaryDir scratch;
    QSettings::setDefaultFormat(QSettings::IniFormat);
    QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, scratch.path());
    try {
        return run(QApplication::arguments(), QDir(scratch.path())) ? 0 : 1;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
        return 2;
    }
}

} // namespace bufscope::ui
