// bufscope-stepping-bench [LINES]: how long the real window stalls over a long script and its log, on $BUFSCOPE_DEVICE.
#include "harness.hpp"

#include "core/errors.hpp"
#include "session/model/replay.hpp"
#include "session/script/script_editor.hpp"
#include "shell/journal/journal_notice.hpp"
#include "shell/window/documents.hpp"
#include "shell/window/main_window.hpp"

#include <QElapsedTimer>
#include <QKeyEvent>

#include <cstdio>

namespace {

using namespace bufscope;
using namespace bufscope::ui;

/// A stall is the processor time that the interface thread spends between two ticks of a 1 ms timer.
void time_phase(const char* name, const std::function<void()>& act, const std::function<bool()>& done) {
    QElapsedTimer clock;
    clock.start();
    double last = thread_ms();
    double longest = 0;
    QEventLoop loop;
    QTimer tick;
    int ticks_since_done = 0;
    QObject::connect(&tick, &QTimer::timeout, [&] {
        const double now = thread_ms();
        longest = std::max(longest, now - std::exchange(last, now));
        // The second leaves time for the last paint.
        if (done() && ++ticks_since_done == 2) {
            loop.quit();
        }
    });
    act();
    tick.start(1);
    loop.exec();
    std::printf("%-28s %8lld ms, longest stall %7.1f ms\n", name, clock.elapsed(), longest);
    std::fflush(stdout);
}

bool run_stepping_bench(int lines, const QDir& scratch) {
    const QString path = scratch.filePath("long.bufscope");
    std::vector<std::string> text{"alloc a u32 1024"};
    for (int line = 1; line < lines; ++line) {
        text.push_back("fill a[" + std::to_string(line % 1000) + ":+8] " + std::to_string(line) + " # a comment");
    }
    write_script(path, text);
    Session session({}, {});
    MainWindow window(session);
    keep_journal(window, scratch.filePath("logs"));
    window.resize(1280, 720);
    window.show();
    session.replay().set_patience(std::chrono::hours(1));
    const auto idle = [&] { return session.state() != Session::State::starting && !session.busy(); };
    time_phase("start", [&] { session.start(); }, idle);

    bool checked = false;
    ScriptEditor* editor = nullptr;
    const auto open = [&] {
        window.documents().open(path);
        editor = window.findChild<ScriptEditor*>();
        QObject::connect(&editor->script(), &ScriptDocument::checked, editor, [&] { checked = true; });
    };
    time_phase("open, and check every line", open, [&] { return checked; });
    const auto type = [&] {
        checked = false;
        editor->setTextCursor(QTextCursor(editor->document()->findBlockByNumber(lines / 2)));
        QKeyEvent key(QEvent::KeyPress, Qt::Key_Return, {}, "\r");
        QApplication::sendEvent(editor, &key);
    };
    time_phase("a key in the middle", type, [&] { return checked; });
    const auto stopped = [&] { return idle() && !editor->run().running(); };
    time_phase("run", [&] { editor->run().run(); }, stopped);
    const bool ran = !editor->run().next().isValid();
    time_phase("a key after the run", type, [&] { return checked; });
    time_phase("undo, by replay", [&] { session.replay().undo(); }, stopped);
    time_phase("redo", [&] { session.replay().redo(); }, stopped);
    BufferPage* page = nullptr;
    time_phase("show the buffer", [&] { page = window.findChild<Workspace*>()->show_buffer("a"); }, idle);
    time_phase("select an unwritten byte", [&] { page->inspection().go_to("1023"); }, idle);
    time_phase("go to the first row", [&] { session.replay().go_to(0); }, stopped);
    return ran;
}

} // namespace

int main(int argc, char** argv) {
    return bench_main(argc, argv, [](const QStringList& arguments, const QDir& scratch) {
        const int lines = arguments.value(1, "100000").toInt();
        if (lines < 10000 || lines > 900000) {
            refuse(ErrorCode::syntax, "usage: bufscope-stepping-bench [LINES], from 10000 to 900000");
        }
        return run_stepping_bench(lines, scratch);
    });
}
