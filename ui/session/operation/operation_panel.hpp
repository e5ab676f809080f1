#pragma once

#include "common/labels.hpp"
#include "session/operation/form.hpp"

#include <QTimer>

class QScrollArea;

namespace bufscope::ui {

/// A form for every command, with the line that it makes and what running it would do.
class OperationPanel : public QWidget {
    Q_OBJECT
public:
    explicit OperationPanel(Session& session, QWidget* parent = nullptr);

    /// Shows the form of `start.op`, filled from the selection and then from `start`.
    void open(const Command& start);
    /// `chosen` is false if the user did not make the selection, so that a form being filled in is left alone.
    void set_selection(const std::string& range, bool chosen);
    void run();

    Form& form() const { return *form_; }

signals:
    void ran(const bufscope::Command& command, const bufscope::Result& result);

private:
    void list_commands();
    void show_form(const Description& description);
    void check();
    /// Shows the reason and gives nothing if the fields make no command.
    std::optional<Command> checked_command();
    void show_preview(const Result& result);

    Session& session_;
    QComboBox* chooser_;
    QLabel* help_;
    QScrollArea* scroller_;
    QLabel* line_;
    Notice* verdict_;
    QPushButton* run_;
    std::map<std::string, Form*> forms_;
    Form* form_ = nullptr;
    std::string selection_;
    std::uint64_t edition_ = 0; ///< Counts changes, so that the preview of an earlier text is dropped.
    bool showing_outcome_ = false;
    QTimer soon_;
};

} // namespace bufscope::ui
