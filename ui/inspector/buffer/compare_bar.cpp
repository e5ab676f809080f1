#include "inspector/buffer/compare_bar.hpp"

#include "common/widgets.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "inspector/buffer/controls.hpp"
#include "session/model/session.hpp"
#include "session/model/strings.hpp"
#include "session/model/vocabulary.hpp"

#include <QAction>
#include <QComboBox>
#include <QLineEdit>

namespace bufscope::ui {
namespace {

double tolerance_in(const QLineEdit& box) {
    const double value = parse_bound(box.text().trimmed().toStdString()).value_or(0);
    if (value < 0) {
        refuse(ErrorCode::bad_value, "a tolerance cannot be negative, as {} is", quote(box.text().toStdString()));
    }
    return value;
}

} // namespace

CompareBar::CompareBar(Inspection& inspection)
    : HuntBar(inspection, inspection.differences(), "difference", "F7"), other_(new QComboBox),
      atol_(text_box("Absolute tolerance", "atol",
                     "A value differs if it is further than atol + rtol·|reference| from the reference", "0.001")),
      rtol_(text_box("Relative tolerance", "rtol", atol_->toolTip(), "0.001")),
      snapshot_(make_action(this, "snapshot", "Take a &snapshot", "Ctrl+T",
                            "Take a snapshot: clone the buffer now, to see later what has changed")) {
    other_->setAccessibleName("Compare with");
    other_->setToolTip("A buffer, or a range such as b[100:], of any type on any device");
    other_->setEditable(true);
    other_->setInsertPolicy(QComboBox::NoInsert);
    other_->lineEdit()->setPlaceholderText("Compare with");
    other_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    other_->setMinimumContentsLength(9);
    add_items(*layout_, {action_button(snapshot_), other_, atol_, rtol_});
    finish_layout();
    snapshot_->setEnabled(inspection.source().session() != nullptr);
    setFocusProxy(other_);
    connect(snapshot_, &QAction::triggered, this, [this] { take_snapshot(); });
    connect(other_, &QComboBox::activated, this, [this] {
        if (typed() != started_ || inspection_.reference() == nullptr) {
            start(true);
        }
    });
    connect(&inspection.source(), &BufferSource::inventory_changed, this, &CompareBar::list_buffers);
    connect(&inspection.differences(), &LiveQuery::answered, this, [this] {
        if (inspection_.differences().get<Comparison>() != nullptr && std::exchange(to_log_, false) &&
            !inspection_.contents().forced()) {
            inspection_.log(inspection_.reference()->command());
        }
    });
    list_buffers();
}

void CompareBar::list_buffers() {
    QStringList names;
    for (const BufferInfo& buffer : inspection_.source().inventory().buffers) {
        if (buffer.name != inspection_.buffer().name) {
            names.push_back(to_qt(buffer.name));
        }
    }
    if (other_->property("names") != names) {
        other_->setProperty("names", names);
        const QString text = other_->currentText();
        other_->clear();
        other_->addItems(names);
        other_->setCurrentIndex(other_->findText(text));
        other_->setEditText(text);
    }
}

void CompareBar::take_snapshot(const std::string& device) {
    const std::string& own = inspection_.buffer().name;
    const QString name = unused_name(inspection_.source().inventory(), to_qt(own) + "_before");
    const std::string on = device.empty() ? inspection_.buffer().device : device;
    const Command clone{"clone", {name.toStdString(), own}, {{"on", on}}};
    inspection_.source().session()->run(clone, this, [this, name, on](const Result& result) {
        if (result.ok()) {
            compare_with(name);
        } else if (result.error->code == ErrorCode::out_of_memory && !names_host(on)) {
            emit no_room_for_snapshot(failure_text(*result.error));
        } else {
            emit inspection_.complained(failure_text(*result.error));
        }
    });
}

void CompareBar::compare_with(const QString& name) {
    show();
    other_->setCurrentIndex(other_->findText(name));
    start(false);
}

QString CompareBar::typed() const {
    return other_->currentText() + '\n' + atol_->text() + '\n' + rtol_->text();
}

bool CompareBar::start(bool logged) {
    try {
        const std::string range = without_blanks(other_->currentText()).toStdString();
        if (range.empty()) {
            refuse(ErrorCode::no_such_name, "choose a buffer to compare with, or take a snapshot (Ctrl+T)");
        }
        auto reference =
            std::make_unique<Reference>(inspection_.contents(), range, tolerance_in(*atol_), tolerance_in(*rtol_));
        const bool alike = reference->alike();
        started_ = typed();
        to_log_ = logged;
        inspection_.compare_with(std::move(reference));
        return inspection_.change([&](ViewSettings& settings) {
            // Bytes of different types say nothing side by side.
            const bool values_say_more = !alike || settings.values_beside_hex;
            if (settings.view == View::hex && values_say_more) {
                settings.view = View::values;
            }
        });
    } catch (const Error& error) {
        emit inspection_.complained(failure_text(error));
        return false;
    }
}

void CompareBar::step(bool forward) {
    if ((typed() == started_ && inspection_.reference() != nullptr) || start(true)) {
        inspection_.seek_from_cursor(Inspection::Target::difference, forward);
    }
}

void CompareBar::stop() {
    inspection_.compare_with(nullptr);
}

QString CompareBar::tally_text() const {
    const auto* comparison = inspection_.differences().get<Comparison>();
    if (comparison == nullptr) {
        return {};
    }
    const bool partly = comparison->compared < inspection_.buffer().count();
    const QString among = partly ? " of the first " + grouped(comparison->compared) : QString();
    const QString count = comparison->differing == 0 ? "None" : grouped(comparison->differing);
    QString text = count + among + (comparison->differing == 1 ? " differs" : " differ");
    if (comparison->worst) {
        const BufferInfo& buffer = inspection_.buffer();
        text += "; worst by " + QString::number(comparison->max_abs_error, 'g', 3) + " at " +
                to_qt(element_text(buffer, *comparison->worst * buffer.type.bytes()));
    }
    return text;
}

} // namespace bufscope::ui
