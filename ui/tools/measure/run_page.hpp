#pragma once

#include "common/labels.hpp"
#include "common/page.hpp"

#include <functional>

class QBoxLayout;
class QStackedWidget;
class QTabBar;

namespace bufscope::ui {

/// A page that starts and cancels long work. Its subclass places the widgets, after the button in the toolbar.
class RunPage : public Page {
protected:
    struct FileType {
        QString title, suffix;
    };

    explicit RunPage(QWidget* parent);

    virtual bool running() const = 0;
    virtual void cancel() = 0;

    /// `verb` is the button's text while nothing runs.
    void update_start_button(const QString& verb);
    /// Shows in the notice any error that `action` throws.
    void attempt(const std::function<void()>& action);
    /// The chosen type's suffix completes a name that has none. Empty if the user cancels.
    QString ask_where_to_save(const QString& title, const QString& name, const std::vector<FileType>& types);

    QBoxLayout* rows_;
    QBoxLayout* toolbar_;
    QPushButton* start_;
    Caption* status_;
    QTabBar* tabs_;
    QStackedWidget* views_;
    Notice* notice_;
};

} // namespace bufscope::ui
