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
    /// For one parameter of a kernel. `number` counts from 1.
    Field(const Description& command, const KernelParameter& taken, std::size_t number);

    const Parameter& parameter() const { return parameter_; }
    bool is_option() const { return is_option_; }
    bool is_kernel_parameter() const { return taken_.has_value(); }
    QString label() const;
    /// Empty for an option that is left at its default.
    QString text() const;
    void set_text(const QString& text);
    /// The words that the field adds to a command.
    std::vector<std::string> words() const;
    /// Fills the list with what exists now. `device` decides which kinds of memory can be chosen, and which
    /// buffers a kernel can take.
    void offer(const Session& session, const DeviceInfo* device);
    /// What the list has.
    const QStringList& offered() const { return offered_; }

signals:
    void changed();
    void submitted();

private:
    void explain_entries(const Session& session, const DeviceInfo* device);

    const Description& command_;
    Parameter parameter_;
    std::optional<KernelParameter> taken_;
    bool is_option_;
    QComboBox* list_ = nullptr;
    QLineEdit* line_ = nullptr;
    QStringList offered_;
};

} // namespace bufscope::ui
