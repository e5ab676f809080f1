// bufscope-log-bench [COMMANDS [SCREENSHOT]]: whether the real window stays fluid as its log grows, on
// $BUFSCOPE_DEVICE. Times are the processor's, of the interface thread alone.
#include "harness.hpp"

#include "core/errors.hpp"
#include "session/log/log_panel.hpp"
#include "session/memory_map/map_view.hpp"
#include "session/timeline/timeline_view.hpp"
#include "shell/journal/journal_notice.hpp"
#include "shell/window/main_window.hpp"
#include "shell/window/shell.hpp"

#include <QScrollBar>
#include <QTableView>

#include <sys/resource.h>

#include <algorithm>
#include <random>

namespace {

using namespace bufscope;
using namespace bufscope::ui;

/// Gives the longest turn of the event loop.
double run_until(const std::function<bool()>& done) {
    double longest = 0;
    while (!done()) {
        const double start = thread_ms();
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        longest = std::max(longest, thread_ms() - start);
    }
    return longest;
}

/// Two queues with a wait list between them, and a forgotten wait in every hundredth round.
std::string bench_line(int number) {
    const int round = number / 5, at = round * 16 % 65536;
    switch (number % 5) {
    case 0:
        return fmt::format("fill a[{}:+16] {} event=filled", at, round);
    case 1:
        return fmt::format("copy a[{0}:+16] b[{0}:] queue=side event=copied{1}", at,
                           round % 100 == 0 ? "" : " after=filled");
    case 2:
        return fmt::format("write c[{}] {} event=none", round % 4096, round);
    case 3:
        return "wait copied";
    default:
        return fmt::format("read b[{}:+4]", at);
    }
}

class LogBench {
public:
    explicit LogBench(const QDir& scratch) {
        keep_journal(window_, scratch.filePath("logs"));
        window_.resize(1280, 720);
        window_.show();
        session_.start();
        run_until([&] { return session_.state() != Session::State::starting; });
        if (!session_.ready()) {
            refuse(session_.loss().failure.code, "{}", session_.loss().failure.message);
        }
        run({"alloc a i32 65536", "alloc b i32 65536", "alloc c i32 4096", "queue side"});
        shell_.workspace->show_buffer("a");
    }

    void grow_to(int commands) {
        std::vector<std::string> lines;
        for (; given_ < commands; ++given_) {
            lines.push_back(bench_line(given_));
        }
        shell_.timing->setCurrentWidget(tracks_.parentWidget());
        tracks_.show_latest();
        const auto [spent, longest] = run(lines);
        fmt::print("{} commands\n  {:<26} {:7.3f} ms each; the longest turn took {:.1f} ms\n", commands,
                   "logging the last", spent / static_cast<double>(std::max<std::size_t>(lines.size(), 1)), longest);
    }

    void time_frames() {
        auto& table = *shell_.log->findChild<QTableView*>();
        const auto any_row = [&] {
            return static_cast<int>(random_() % static_cast<unsigned>(session_.log().rowCount()));
        };
        frames("log: scroll anywhere", *table.viewport(), [&](int) { table.verticalScrollBar()->setValue(any_row()); });
        frames("timeline: all", *tracks_.viewport(), [&](int) { tracks_.show_all(); });
        frames("timeline: zoom", *tracks_.viewport(),
               [&](int frame) { tracks_.zoom(frame % 40 < 20 ? 1.6 : 1 / 1.6); });
        tracks_.show_latest();
        frames("choose any row", window_, [&](int) { emit shell_.log_row_requested(any_row()); });
        shell_.timing->setCurrentWidget(map_.parentWidget());
        frames("memory map: any row", *map_.viewport(), [&](int) { map_.mark_row(any_row()); });
        QWidget& chart = *shell_.timing->widget(0);
        shell_.timing->setCurrentWidget(&chart);
        frames("operations chart", chart, [&](int) {
            chart.hide();
            chart.show();
        });
    }

    void time_the_whole(const QString& screenshot) {
        auto& model = *shell_.findChild<TimelineModel*>();
        shell_.timing->setCurrentWidget(tracks_.parentWidget());
        tracks_.show_all();
        double start = thread_ms();
        // As going back does, without the replay.
        std::vector standings(static_cast<std::size_t>(session_.log().rowCount()), LogEntry::Standing::live);
        standings.back() = LogEntry::Standing::ahead;
        session_.log().set_standings(standings);
        const double first = thread_ms() - start, longest = std::max(first, run_until([&] { return model.current(); }));
        fmt::print("making the timeline anew takes {:.0f} ms, at most {:.1f} ms at a time; {} races\n",
                   thread_ms() - start, longest, model.race_count());
        const QTemporaryDir folder;
        const std::string path = folder.filePath("trace.json").toStdString();
        start = thread_ms();
        bool exported = false;
        QObject::connect(&model, &TimelineModel::exported, &model, [&] { exported = true; });
        model.export_trace(QString::fromStdString(path));
        const double copying = thread_ms() - start;
        run_until([&] { return exported; });
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        fmt::print("an export holds the window for {:.0f} ms, and has {} MB; the peak RSS is {} MB\n", copying,
                   std::filesystem::file_size(path) / 1000000, usage.ru_maxrss * 1024 / 1000000);
        if (!screenshot.isEmpty() && !window_.grab().save(screenshot)) {
            refuse(ErrorCode::bad_file, "cannot write {}", screenshot.toStdString());
        }
    }

private:
    /// The time for all, and for the longest turn.
    std::pair<double, double> run(const std::vector<std::string>& lines) {
        std::size_t next = 0;
        std::optional<Failure> failure;
        // As a script runs.
        Session::Reply go_on = [&](const Result& result) {
            failure = result.error;
            if (result.ok() && next < lines.size()) {
                session_.run_in_series(*parse_command(lines[next++]), &session_, go_on);
            }
        };
        const double start = thread_ms();
        go_on({});
        const double longest = run_until([&] { return !session_.busy(); });
        if (failure) {
            refuse(failure->code, "{}: {}", lines[next - 1], failure->message);
        }
        return {thread_ms() - start, longest};
    }

    static void frames(std::string_view what, QWidget& painted, const std::function<void(int)>& act) {
        std::vector<double> times;
        QCoreApplication::processEvents();
        for (int frame = 0; frame < 40; ++frame) {
            const double start = thread_ms();
            act(frame);
            painted.update();
            QCoreApplication::sendPostedEvents();
            times.push_back(thread_ms() - start);
        }
        std::ranges::sort(times);
        fmt::print("  {:<26} {:7.3f} ms a frame; the worst took {:.1f} ms\n", what, times[times.size() / 2],
                   times.back());
    }

    Session session_{{}, {}};
    MainWindow window_{session_};
    Shell& shell_ = *window_.findChild<Shell*>();
    TimelineView& tracks_ = *window_.findChild<TimelineView*>();
    MemoryMapView& map_ = *window_.findChild<MemoryMapView*>();
    std::mt19937 random_{1};
    int given_ = 0;
};

} // namespace

int main(int argc, char** argv) {
    return bench_main(argc, argv, [](const QStringList& arguments, const QDir& scratch) {
        const int commands = arguments.value(1, "100000").toInt();
        if (commands < 100 || arguments.size() > 3) {
            refuse(ErrorCode::syntax, "usage: bufscope-log-bench [COMMANDS [SCREENSHOT]], with 100 commands or more");
        }
        LogBench bench(scratch);
        for (const int percent : {1, 10, 90, 100}) {
            bench.grow_to(commands / 100 * percent);
            if (percent != 90) {
                bench.time_frames();
            }
            std::fflush(stdout);
        }
        bench.time_the_whole(arguments.value(2));
        return true;
    });
}
