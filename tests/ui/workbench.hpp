#pragma once

#include "session/operation/operation_panel.hpp"
#include "session/script/model/script_file.hpp"
#include "shell/window/main_window.hpp"
#include "shell/window/workspace.hpp"

#include <QAbstractButton>
#include <QTest>

namespace bufscope::ui::test {

using Suites = std::vector<std::function<std::unique_ptr<QObject>()>>;
Suites& suites() noexcept;

/// Adds a class of tests to the program.
template <class Suite>
bool add_suite() noexcept {
    suites().emplace_back([] { return std::make_unique<Suite>(); });
    return true;
}

/// Only a failing test waits this long.
inline constexpr int patience_ms = 30000;
#define EVENTUALLY(condition) QTRY_VERIFY_WITH_TIMEOUT(condition, patience_ms)
#define EVENTUALLY_EQUAL(actual, expected) QTRY_COMPARE_WITH_TIMEOUT(actual, expected, patience_ms)

/// $BUFSCOPE_DEVICE, or else the host.
std::string test_device();

inline ScriptFile read_script(const QString& path) {
    return parse_script(read_script_text(path), std::filesystem::absolute(path.toStdString()).parent_path());
}

/// A real window on a real worker, used through its widgets. A step that cannot be taken throws.
class Workbench {
public:
    explicit Workbench(const std::string& device = test_device(), const WorkerSettings& settings = {});

    template <class Widget>
    Widget& find(const QString& name = {}) const {
        auto* found = window.findChild<Widget*>(name);
        if (found == nullptr) {
            throw std::runtime_error("the window has no such widget: " + name.toStdString());
        }
        return *found;
    }
    /// The visible widget with this accessible name, or the button with this text.
    QWidget& labelled(const QString& name) const;
    void click(const QString& name) const;
    /// Replaces a widget's text by typing.
    static void type(QWidget& widget, const QString& text);
    /// Types into a box and presses Return, or picks from a list.
    void set(const QString& name, const QString& text) const;
    /// Triggers an entry of the menus of the buffer in front.
    void choose(const QString& text) const;
    static void key(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
    /// The element under the cursor, as in "a[3,17]"; empty without a selection.
    QString place() const;
    QString mistake() const;

    /// Types a line into the console, and waits for its result.
    const Result& enter(const QString& line);
    /// Like `enter`, for lines that must succeed.
    void prepare(const QStringList& lines);
    /// Chooses a form and types into its fields.
    void fill_form(const QString& op, const std::vector<std::pair<std::string, QString>>& fields) const;
    const Result& run_form(const QString& op, const std::vector<std::pair<std::string, QString>>& fields);
    /// Waits until the worker has started and has nothing to do.
    void settle();
    /// Does `act`, answering "lose" or "save" in turn and then Cancel. A file dialog takes a path. Gives the questions.
    static QStringList answer(QStringList buttons, const std::function<void()>& act);
    QStringList quit(const QStringList& buttons) {
        return answer(buttons, [this] { window.close(); });
    }

    const LogEntry& last_entry() const { return session.log().entry(session.log().rowCount() - 1); }
    BufferPage& page() const;
    /// What the grid in front shows in `count` cells from a byte on.
    QString shown(Pane pane, std::uint64_t offset_bytes, int count) const;
    void click_cell(Pane pane, std::uint64_t offset_bytes, Qt::KeyboardModifiers modifiers = {}) const;
    /// Sends keys to whatever has the focus at each moment.
    static void press(const QString& keys);

    Session session;
    MainWindow window{session};
};

} // namespace bufscope::ui::test
