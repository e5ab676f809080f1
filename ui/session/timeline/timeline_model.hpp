#pragma once

#include "log/races.hpp"
#include "log/timeline.hpp"
#include "session/model/buffer_source.hpp"

#include <thread>

namespace bufscope::ui {

class Throttle;

/// The timeline and the races of the log's live rows. A bar's number is its row's, which counts from 1.
class TimelineModel : public QObject {
    Q_OBJECT
public:
    /// It gives the log its warnings.
    explicit TimelineModel(BufferSource& source, QObject* parent = nullptr);

    /// Leaves the rows before this one off the timeline and out of the counts. They keep their warnings in the log.
    void show_from(int row);
    int first_shown_row() const { return first_shown_; }

    const timeline::Timeline& timeline() const { return timeline_; }
    const LogEntry& entry_of(const timeline::Bar& bar) const { return log_.entry(static_cast<int>(bar.number) - 1); }
    /// Null if the row is not on the timeline.
    const timeline::Bar* bar_of(int row) const;
    /// False while it works through a long log, after going back.
    bool current() const { return next_row_ == log_.rowCount() || log_.entry(next_row_).running; }

    /// Those that `expect-race` excuses are counted apart.
    std::size_t race_count() const { return race_count_; }
    std::size_t expected_race_count() const { return expected_race_count_; }
    /// Whether the bar is in a race that `expect-race` does not excuse.
    bool alarms(const timeline::Bar& bar) const;
    /// The rows that this one races with; the first few.
    std::vector<int> rivals_of(int row) const;
    /// The next row that is in a race, going round. -1 if there is none.
    int next_race(int row, bool forwards) const;
    LogModel::Warning warning(int row) const;

    /// One line: how long it waited and ran, and by which clock.
    static QString times_text(const timeline::Bar& bar);
    /// The command, its times, how far they can be trusted, and its races.
    QString story(const timeline::Bar& bar) const;
    /// Writes what it has now, on another thread, and then emits `exported`.
    void export_trace(const QString& path);

signals:
    /// At most once a frame.
    void changed();
    /// `problem` is empty if all went well.
    void exported(const QString& path, const QString& problem);

private:
    struct RowRaces {
        std::vector<std::shared_ptr<const timeline::Race>> first; ///< The most serious few, in that order.
        std::size_t count = 0;
    };
    /// When a pending row was given. A replay may bring its end, with the times of another run.
    struct Given {
        std::int64_t issued, returned, queued;
    };

    static LogModel::Warning warning_of(int row, const RowRaces& races);
    void take(int row);
    void follow_standings();
    void start_over();
    void advance();
    void add_row(int row);
    QString clock_text(const timeline::Bar& bar) const;

    const BufferSource& source_;
    LogModel& log_;
    timeline::Timeline timeline_;
    timeline::RaceFinder finder_;
    std::map<int, RowRaces> races_;
    std::size_t race_count_ = 0, expected_race_count_ = 0;
    std::unordered_map<int, Given> given_;
    int next_row_ = 0, last_taken_ = -1, first_shown_ = 0;
    Throttle* announce_;
    Throttle* warn_;
    Throttle* go_on_;
    Throttle* reconsider_;
    std::jthread exporter_; ///< Last, so that it ends before the rest.
};

} // namespace bufscope::ui
