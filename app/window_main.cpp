// The window's arguments.
#include "window/documents.hpp"
#include "window/main_window.hpp"

#include <QApplication>
#include <QCommandLineParser>

#include <iostream>

namespace {

constexpr int bad_input = 2;

int refuse_arguments(const QString& message) {
    std::cerr << "bufscope: " << message.toStdString() << '\n';
    return bad_input;
}

} // namespace

int main(int argc, char** argv) {
    QCoreApplication::setOrganizationName("Bufscope");
    QCoreApplication::setApplicationName("Bufscope");
    QCoreApplication::setApplicationVersion(BUFSCOPE_VERSION);

    QCommandLineParser parser;
    parser.setApplicationDescription("A workbench for device memory. bufscope-cli does the same without a window.");
    parser.addOptions({{{"h", "help"}, "Show this help."},
                       {"version", "Show the version."},
                       {"device", "The starting device, such as host, cuda:0 or opencl:pocl.", "DEVICE"},
                       {"timeout", "How long a silent driver may take before it counts as hung.", "SECONDS"}});
    parser.addPositionalArgument(
        "FILE", "Data to load, or reports, scripts and kernels to show. None runs until you say so.", "[FILE...]");
    {
        // Help and mistakes must not need a display.
        const QCoreApplication without_display(argc, argv);
        if (!parser.parse(QCoreApplication::arguments())) {
            return refuse_arguments(parser.errorText());
        }
        if (parser.isSet("help") || parser.isSet("version")) {
            std::cout << (parser.isSet("help") ? parser.helpText().toStdString() : "bufscope " BUFSCOPE_VERSION "\n");
            return 0;
        }
    }
    bufscope::WorkerSettings settings;
    if (parser.isSet("timeout")) {
        const double seconds = parser.value("timeout").toDouble();
        if (!(seconds >= 0.001 && seconds <= 1e6)) {
            return refuse_arguments("--timeout takes a number of seconds from 0.001 to 1000000");
        }
        settings.timeout = std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
    }
    if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
        qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
        return refuse_arguments("there is no display. Start it on a desktop or through `ssh -X`, or use bufscope-cli");
    }

    const QApplication application(argc, argv);
    QGuiApplication::setDesktopFileName("bufscope");
    bufscope::ui::Session session(settings, parser.value("device").toStdString());
    bufscope::ui::MainWindow window(session);
    window.show();
    session.start();
    for (const QString& path : parser.positionalArguments()) {
        window.documents().open(path);
    }
    return QApplication::exec();
}
