#pragma once

#include "language/description.hpp"
#include "session/model/session.hpp"

#include <QWidget>

class QComboBox;
class QLineEdit;

namespace bufscope::ui {

/// The editor for one argument or option, chosen by its role: a list, a line of text, or both.
class Field : public QWidget {
    Q_OBJECT
public:
    Field(const Description& command, const Parameter& parameter, bool is_option, QWidget* parent = nullptr);

    const Parameter& parameter() const { return parameter_; }
    bool is_option() const { return is_option_; }
    QString label() const;
    /// Empty for an option that is left at its default.
    QString text() const;
    void set_text(const QString& text);
    /// The words that the field adds to a command.
    std::vector<std::string> words() const;
    /// Fills the list with what exists now. `device` decides which kinds of memory can be chosen.
    void offer(const Session& session, const DeviceInfo* device);

signals:
    void changed();
    void submitted();

private:
    void explain_entries(const Session& session, const DeviceInfo* device);

    const Description& command_;
    const Parameter& parameter_;
    bool is_option_;
    QComboBox* list_ = nullptr;
    QLineEdit* line_ = nullptr;
    QStringList offered_;
};

} // namespace bufscope::ui
