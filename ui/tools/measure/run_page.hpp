#pragma once

#include "common/labels.hpp"
#include "common/page.hpp"
#include "common/widgets.hpp"

namespace bufscope::ui {

/// A page that starts and cancels long work.
class RunPage : public Page {
protected:
    /// `work` is a noun, such as "check".
    RunPage(const QString& work, QWidget* parent);

    virtual bool running() const = 0;
    virtual void cancel() = 0;
    /// The tools follow the start button, and the rows come below them. The status and the notice must be among them.
    void lay_out(std::initializer_list<BoxItem> tools, std::initializer_list<BoxItem> rows);
    /// `verb` is the button's text while nothing runs.
    void update_start_button(const QString& verb);

    QPushButton* start_;
    Caption* status_;
    Notice* notice_;
};

} // namespace bufscope::ui
