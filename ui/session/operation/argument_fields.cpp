#include "session/operation/argument_fields.hpp"

#include "common/labels.hpp"
#include "session/model/strings.hpp"

#include <QFormLayout>

namespace bufscope::ui {
namespace {

bool same_signature(const std::optional<std::vector<KernelParameter>>& one,
                    const std::optional<std::vector<KernelParameter>>& other) {
    const auto key = [](const KernelParameter& each) {
        return std::tie(each.name, each.declared, each.form, each.type);
    };
    return one && other ? std::ranges::equal(*one, *other, {}, key, key) : !one && !other;
}

} // namespace

ArgumentFields::ArgumentFields(const Session& session, const Description& command, Field& all, QFormLayout& rows)
    : QObject(&all), session_(session), command_(command), all_(all), rows_(rows) {}

bool ArgumentFields::follow(const std::string& kernel) {
    const std::vector<Inventory::Named>& kernels = session_.inventory().kernels;
    const auto found = std::ranges::find(kernels, kernel, &Inventory::Named::name);
    const auto parameters = found != kernels.end() ? found->parameters : std::nullopt;
    const bool other = !same_signature(parameters, parameters_);
    {
        // Half of the fields would make a command that is refused.
        const QSignalBlocker quiet(other ? this : nullptr);
        if (other) {
            make_fields(parameters);
        }
        for (Field* each : fields_) {
            each->offer(session_, session_.device(found->device));
        }
        propose_buffers();
    }
    return other;
}

void ArgumentFields::make_fields(const std::optional<std::vector<KernelParameter>>& parameters) {
    // What was typed goes to the parameter of the same name, or by its place if there were no names.
    const QStringList in_order = to_qt(words());
    std::map<std::string, QString> by_name;
    for (Field* each : std::exchange(fields_, {})) {
        by_name[each->parameter().name] = each->text();
        rows_.removeRow(each);
    }
    proposed_.clear();
    const bool had_names = std::exchange(parameters_, parameters).has_value();
    rows_.setRowVisible(&all_, !parameters);
    int row = 0;
    QFormLayout::ItemRole role{};
    rows_.getWidgetPosition(&all_, &row, &role);
    for (const KernelParameter& parameter : parameters.value_or(std::vector<KernelParameter>())) {
        auto* made = new Field(command_, parameter, fields_.size() + 1);
        made->set_text(by_name[made->parameter().name]);
        QLabel* label = plain_label(made->label());
        label->setToolTip(made->toolTip());
        rows_.insertRow(++row, label, made);
        fields_.push_back(made);
        connect(made, &Field::changed, this, &ArgumentFields::changed);
        connect(made, &Field::submitted, this, &ArgumentFields::submitted);
    }
    if (!parameters || !had_names) {
        set_words(in_order);
    }
}

void ArgumentFields::propose_buffers() {
    for (std::size_t at = 0; at < fields_.size(); ++at) {
        Field* each = fields_[at];
        // A field that once had a proposal, and is empty now, was emptied on purpose.
        const bool open = each->text() == proposed_.value(each) && !each->offered().contains(each->text());
        if (!open || parameters_->at(at).form == KernelParameter::Form::unknown) {
            continue;
        }
        QStringList unused = each->offered();
        for (const Field* other : fields_) {
            unused.removeAll(other->text());
            if (other != each) {
                unused.removeAll(to_qt(other->parameter().name));
            }
        }
        const QString namesake = to_qt(each->parameter().name);
        each->set_text(proposed_[each] = unused.contains(namesake) ? namesake : unused.value(0));
    }
}

void ArgumentFields::set_words(const QStringList& words) {
    if (!parameters_) {
        all_.set_text(words.join(' '));
    }
    for (std::size_t at = 0; at < fields_.size(); ++at) {
        fields_[at]->set_text(words.value(static_cast<qsizetype>(at)));
    }
}

std::vector<std::string> ArgumentFields::words() const {
    if (!parameters_) {
        return all_.words();
    }
    std::vector<std::string> words;
    for (const Field* each : fields_) {
        std::ranges::move(each->words(), std::back_inserter(words));
    }
    return words;
}

Field* ArgumentFields::field(std::string_view name) const {
    const auto found = std::ranges::find_if(fields_, [&](const Field* each) { return each->parameter().name == name; });
    return found != fields_.end() ? *found : nullptr;
}

Field* ArgumentFields::missing_field() const {
    const auto found = std::ranges::find_if(fields_, [](const Field* each) { return each->words().empty(); });
    return found != fields_.end() ? *found : nullptr;
}

} // namespace bufscope::ui
