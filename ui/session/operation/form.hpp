#pragma once

#include "session/operation/argument_fields.hpp"

class QCheckBox;
class QToolButton;

namespace bufscope::ui {

/// The fields of one command, derived from its description.
class Form : public QWidget {
    Q_OBJECT
public:
    Form(const Session& session, const Description& description, QWidget* parent = nullptr);

    const Description& description() const { return description_; }
    Field* field(std::string_view name) const;
    /// In the order in which they are shown.
    QList<QWidget*> tab_stops() const;
    /// The first field that must be filled and is not.
    Field* missing_field() const;
    /// The fields as they stand, unchecked.
    Command command() const;

    /// Takes over the words of `start` that are not empty.
    void fill(const Command& start);
    /// Puts a range into the range field that was used last.
    void take_selection(const std::string& range, bool restart);
    /// Updates the lists. Proposes words where the user has typed none, or where the proposal no longer fits.
    void follow_inventory();
    /// After a run, so that the next new name is proposed afresh.
    void forget_name();

signals:
    void changed();
    void submitted();
    /// Fields have come or gone.
    void rearranged();

private:
    QString proposal(const Field& field) const;
    bool still_fits(const Field& field) const;
    void offer_lists();
    void follow_kernel();
    void unfold_if_used();

    const Session& session_;
    const Description& description_;
    std::vector<Field*> fields_;
    ArgumentFields* arguments_ = nullptr; ///< If the command passes arguments to a kernel.
    QHash<const Field*, QString> proposed_;
    QWidget* folded_;
    QToolButton* more_;
    QCheckBox* unchecked_;
    Field* selection_target_ = nullptr;
    std::string selection_;
};

} // namespace bufscope::ui
