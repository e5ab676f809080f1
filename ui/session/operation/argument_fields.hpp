#pragma once

#include "session/operation/field.hpp"

class QFormLayout;

namespace bufscope::ui {

/// A form's field for each parameter of a kernel. While those are not known, one field takes all the arguments.
class ArgumentFields : public QObject {
    Q_OBJECT
public:
    /// `all` is that one field, in `rows`.
    ArgumentFields(const Session& session, const Description& command, Field& all, QFormLayout& rows);

    /// Follows the kernel of this name and the buffers that exist. True if fields have come or gone.
    bool follow(const std::string& kernel);
    void set_words(const QStringList& words);
    std::vector<std::string> words() const;

    const std::vector<Field*>& fields() const { return fields_; }
    Field* field(std::string_view name) const;
    Field* missing_field() const;

signals:
    void changed();
    void submitted();

private:
    void make_fields(const std::optional<std::vector<KernelParameter>>& parameters);
    void propose_buffers();

    const Session& session_;
    const Description& command_;
    Field& all_;
    QFormLayout& rows_;
    std::optional<std::vector<KernelParameter>> parameters_;
    std::vector<Field*> fields_;
    QHash<const Field*, QString> proposed_;
};

} // namespace bufscope::ui
