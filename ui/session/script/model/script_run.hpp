#pragma once

#include "session/model/session.hpp"
#include "session/model/throttle.hpp"
#include "session/script/model/script_document.hpp"

namespace bufscope::ui {

/// Runs a script that may be edited between steps. It remembers the log row of each line that has run, and the next
/// line is the one after the last whose row is in effect, so it follows undo and redo from anywhere.
class ScriptRun : public QObject {
    Q_OBJECT
public:
    ScriptRun(Session& session, const ScriptDocument& script);

    /// Runs the rest, up to the first failure. At the end, it takes the script back and runs it again.
    void run();
    void step();
    /// Makes this line the next: by running those before it, or by taking back those from it on.
    void run_to(const QTextBlock& line);
    /// Takes back the last line that succeeded.
    void step_back();
    /// Makes this line the next, with nothing run or taken back.
    void jump_to(const QTextBlock& line);

    bool running() const { return running_; }
    bool has_begun() const { return done_ > 0; }
    /// The line that is running, that failed, or that comes next. Invalid at the end.
    QTextBlock next() const;
    /// Why the next line did not succeed when it was tried.
    std::optional<Failure> failure() const;
    /// Of a line that has run, is in effect, and has not been edited since.
    std::optional<int> row_of(const QTextBlock& line) const;
    /// Of the last line that is in effect.
    std::optional<int> last_row() const;
    /// The first line that succeeded and has been edited since, if any has.
    QTextBlock first_edited() const;
    /// Why `bufscope-cli run` would not pass the lines that are in effect.
    struct Doubt {
        QTextBlock line;     ///< Invalid if it would.
        QString reason;      ///< It continues "Line 3".
        bool failed = false; ///< Otherwise the line's work may yet end well.
    };
    Doubt first_doubt() const;

signals:
    /// Not emitted for every line of a fast run. `moved` is false if it was only the text that changed.
    void changed(bool moved);

private:
    struct RanLine {
        int start = 0, end = 0; ///< In the document.
        std::size_t hash = 0;   ///< Of its words.
        int row = 0;
        bool edited = false;
        bool jumped_to = false;
        bool gone = false; ///< The line was deleted, and another may be in its place.
    };

    void begin(int stop_position);
    void send_next();
    void stop();
    void remember(const QTextBlock& line, int row);
    void take_back_from(int position, std::function<void()> then);
    void follow_edit(int position, int removed, int added);
    void count_done();
    std::size_t index_from(int position) const;
    /// The same for a line, past the deleted ones at its place.
    std::size_t own_index(const QTextBlock& line) const;
    bool succeeded(const RanLine& line) const;

    Session& session_;
    const ScriptDocument& script_;
    std::vector<RanLine> ran_;       ///< In the document's order.
    std::size_t done_ = 0;           ///< No line from here on is in effect.
    std::optional<int> jump_;        ///< Where the user has put the next line.
    std::optional<Failure> refusal_; ///< Of a line that never reached the worker.
    int stop_position_ = 0;
    bool running_ = false;
    Throttle announcement_;
};

} // namespace bufscope::ui
