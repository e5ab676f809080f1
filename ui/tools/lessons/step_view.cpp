#include "tools/lessons/step_view.hpp"

#include "common/labels.hpp"
#include "common/widgets.hpp"
#include "session/model/strings.hpp"
#include "tools/lessons/lesson_markup.hpp"
#include "tools/lessons/lesson_picture.hpp"

#include <QApplication>
#include <QButtonGroup>
#include <QMouseEvent>
#include <QPushButton>
#include <QRadioButton>
#include <QScrollBar>
#include <QTimer>
#include <QVBoxLayout>

namespace bufscope::ui {
namespace {

class RichTextLabel : public QLabel {
public:
    /// A click on the label counts as one on `button`, which cannot wrap a text of its own.
    explicit RichTextLabel(const QString& markup, QAbstractButton* button = nullptr) : button_(button) {
        setTextFormat(Qt::RichText);
        setText(markup);
        setWordWrap(true);
        setMinimumWidth(1);
        setTextInteractionFlags(button == nullptr ? Qt::TextSelectableByMouse : Qt::NoTextInteraction);
        setFocusPolicy(button == nullptr ? Qt::ClickFocus : Qt::NoFocus);
    }

protected:
    void mousePressEvent(QMouseEvent* event) override {
        if (button_ != nullptr) {
            button_->click();
        } else {
            QLabel::mousePressEvent(event);
        }
    }

private:
    QAbstractButton* button_;
};

QString sentence_markup(const std::string& text) {
    return prose_markup(text.ends_with('.') ? text : text + '.');
}

} // namespace

StepView::StepView(LessonRun& run, QWidget* parent) : QScrollArea(parent), run_(run) {
    setAccessibleName("The lesson's step");
    setFrameShape(NoFrame);
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setBackgroundRole(QPalette::Base);
    connect(&run, &LessonRun::changed, this, &StepView::rebuild);
    on_restyle(this, [this] { QTimer::singleShot(0, this, &StepView::rebuild); });
}

void StepView::choose(int choice) {
    if (QAbstractButton* button = choices_ != nullptr ? choices_->button(choice) : nullptr) {
        button->click();
        ensureWidgetVisible(button);
    }
}

bool StepView::hides_question() const {
    const QScrollBar& bar = *verticalScrollBar();
    return choices_ != nullptr && !choices_->buttons().isEmpty() && choices_->button(0)->isEnabled() &&
           bar.maximum() - bar.value() > fontMetrics().height();
}

void StepView::rebuild() {
    const int scrolled = verticalScrollBar()->value();
    if (isAncestorOf(QApplication::focusWidget())) {
        setFocus();
    }
    // It is deleted later, since one of its buttons may have caused this call.
    if (QWidget* old = takeWidget()) {
        old->deleteLater();
    }
    auto* sheet = new QWidget;
    sheet->setBackgroundRole(QPalette::Base);
    column_ = new QVBoxLayout(sheet);
    column_->setContentsMargins(12, 8, 12, 10);
    column_->setSpacing(8);
    choices_ = new QButtonGroup(sheet);
    first_unread_ = nullptr;
    if (run_.runner() != nullptr) {
        add_step();
    } else {
        add_markup("The lesson starts once there is a device to run it on.");
    }
    column_->addStretch();
    setWidget(sheet);
    sheet->show();
    verticalScrollBar()->setValue(run_.running() ? scrolled : 0);
    if (first_unread_ != nullptr) {
        // By then the text has been wrapped, beside the scroll bar if it needs one.
        QTimer::singleShot(0, first_unread_,
                           [this, unread = first_unread_] { verticalScrollBar()->setValue(unread->y() - 6); });
    }
}

void StepView::add_step() {
    const lessons::Runner& runner = *run_.runner();
    if (run_.position() == 0) {
        add_text(introduction_of(runner.lesson(), runner.transcript().device));
    }
    add_heading(QString("%1. ").arg(run_.position() + 1) + to_qt(run_.step().title), 1.15);
    const lessons::Prompt prompt = prompt_of(runner.lesson(), run_.position(), runner.transcript());
    add_text(prompt.text);
    add_work(run_.plan());
    if (run_.observation() == nullptr || run_.running()) {
        add_question(prompt, {});
        return;
    }
    const lessons::Explanation explanation = explanation_of(runner.lesson(), run_.position(), runner.transcript());
    add_question(prompt, explanation.answers);
    add_outcome(explanation);
    if (run_.progress().shows_recording) {
        QWidget* own_unread = first_unread_;
        add_recording();
        first_unread_ = explanation.status == lessons::Explanation::Status::skipped ? own_unread : first_unread_;
    } else if (run_.bundle()->worth_comparing(run_.position(), runner.transcript())) {
        auto* offer = new QPushButton("Compare with a recorded GPU");
        offer->setToolTip(plain_tooltip("Recorded on " + to_qt(origin_of(*run_.bundle()->recording))));
        connect(offer, &QPushButton::clicked, this, [this] { run_.show_recording(true); });
        column_->addWidget(offer, 0, Qt::AlignLeft);
    }
}

void StepView::add_work(const lessons::Runner::Plan& plan) {
    const Colours colours(palette());
    const lessons::Observation* seen = run_.observation();
    const std::vector<lessons::Observation::Line> none;
    add_markup(plan.kernel.empty() ? QString() : kernel_markup(plan.kernel, colours), colours.text);
    add_markup(commands_markup(plan.actions, seen != nullptr ? seen->lines : none, colours), colours.text);
    if (plan.bench) {
        add_markup(sentence_markup(lessons::describe_bench(*plan.bench)), colours.text);
    }
    if (const std::optional<std::size_t> earlier = run_.prerequisite()) {
        add_markup(QString("This step builds on step %1, which has to run first.").arg(*earlier + 1), colours.accent);
    } else if (seen == nullptr && !plan.skip_reason.empty()) {
        add_markup("This step cannot run here: " + sentence_markup(plan.skip_reason), colours.infinity);
    } else {
        add_notes(plan.notes);
    }
}

void StepView::add_question(const lessons::Prompt& prompt, const std::vector<std::size_t>& answers) {
    if (prompt.question.empty() && prompt.choices.empty()) {
        return;
    }
    const Colours colours(palette());
    const LessonRun::Progress& progress = run_.progress();
    QLabel* heading = add_heading("Predict", 1);
    first_unread_ = progress.plan && !run_.running() ? heading : nullptr;
    add_text(prompt.question);
    for (std::size_t i = 0; i < prompt.choices.size(); ++i) {
        auto* button = new QRadioButton;
        button->setAccessibleName(to_qt(plain_text(prompt.choices[i])));
        button->setToolTip(QString("Key %1").arg(i + 1));
        button->setChecked(progress.guess == i);
        button->setEnabled(!progress.plan);
        button->setFixedHeight(std::max(fontMetrics().height(), button->sizeHint().height()));
        if (QPalette outlined = palette(); colours.dark) {
            outlined.setColor(QPalette::Window, colours.muted); // Fusion's outline is darker than the window.
            button->setPalette(outlined);
        }
        choices_->addButton(button, static_cast<int>(i));
        QString markup = spans_markup(prompt.choices[i], colours);
        if (std::ranges::count(answers, i) > 0) {
            markup += " &nbsp;<b style='color:" + colours.bookmark.name() + "'>✓&nbsp;happened</b>";
        } else if (progress.guess == i && !answers.empty()) {
            markup += " &nbsp;" + tinted_markup(colours.muted, "your&nbsp;prediction");
        }
        QHBoxLayout* row = hbox({{button, 0, Qt::AlignTop}, {new RichTextLabel(markup, button), 1}}, {}, 2);
        column_->addLayout(row);
    }
    connect(choices_, &QButtonGroup::idToggled, this, [this](int choice, bool ticked) {
        if (ticked) {
            run_.guess(static_cast<std::size_t>(choice));
        }
    });
}

void StepView::add_outcome(const lessons::Explanation& explanation) {
    using Status = lessons::Explanation::Status;
    const Colours colours(palette());
    const std::optional<std::size_t> guess = run_.progress().guess;
    QLabel* first = nullptr;
    if (explanation.status == Status::skipped) {
        first = add_markup("This step cannot be shown here: " + sentence_markup(explanation.reason), colours.infinity);
    } else if (explanation.status == Status::failed) {
        first = add_markup("The step did not finish: " + sentence_markup(explanation.reason), colours.error);
    } else {
        first = add_heading(!guess                                                ? "What happened"
                            : std::ranges::count(explanation.answers, *guess) > 0 ? "As you predicted"
                            : run_.step().bench ? "Not as you predicted, on this device"
                                                : "Not as you predicted",
                            1);
    }
    first_unread_ = first_unread_ != nullptr ? first_unread_ : first;
    if (run_.progress().disturbed) {
        add_markup("The lesson's buffers were changed between its steps, so its words may not fit this result. "
                   "Start again to set them right.",
                   colours.infinity);
    }
    add_text(explanation.text);
    add_notes(explanation.notes);
}

void StepView::add_recording() {
    const Colours colours(palette());
    const lessons::Lesson& lesson = run_.runner()->lesson();
    const lessons::Transcript& recording = *run_.bundle()->recording;
    const lessons::Explanation explanation = explanation_of(lesson, run_.position(), recording);
    first_unread_ = add_markup("<b>Recorded</b> on " + escaped_markup(origin_of(recording)) +
                                   ". Nothing below was run on your machine.",
                               colours.accent);
    std::vector<lessons::Observation::Line> lines = recording.steps[run_.position()]->lines;
    std::erase_if(lines, [](const lessons::Observation::Line& line) { return !line.has_output; });
    add_markup(commands_markup({}, lines, colours), colours.text);
    const lessons::Prompt prompt = prompt_of(lesson, run_.position(), recording);
    for (const std::size_t answer : explanation.answers) {
        add_markup("<b>What happened there:</b> " + spans_markup(prompt.choices[answer], colours));
    }
    add_text(explanation.text);
    add_notes(explanation.notes);
}

void StepView::add_text(const lessons::Text& text) {
    const Colours colours(palette());
    for (auto start = text.begin(); start != text.end();) {
        const auto block = std::ranges::find(start, text.end(), lessons::Block::Kind::picture, &lessons::Block::kind);
        add_markup(text_markup({start, block}, colours));
        if (block == text.end()) {
            break;
        }
        const std::string description = plain_text(*block);
        auto picture =
            std::make_unique<LessonPicture>(run_.runner()->lesson().pictures.at(block->mark), to_qt(description));
        if (picture->can_be_drawn()) {
            column_->addWidget(picture.release());
        } else {
            add_markup(escaped_markup(block->mark + " is damaged, and cannot be drawn. " + description),
                       colours.infinity);
        }
        start = block + 1;
    }
}

QLabel* StepView::add_markup(const QString& markup, const QColor& tint) {
    if (markup.isEmpty()) {
        return nullptr;
    }
    auto* label = new RichTextLabel(markup);
    if (QPalette tinted = palette(); tint.isValid()) {
        const Colours colours(tinted);
        tinted.setColor(QPalette::Base, blend(colours.base, tint, tint == colours.text ? 0.05F : 0.13F));
        label->setPalette(tinted);
        label->setBackgroundRole(QPalette::Base);
        label->setAutoFillBackground(true);
        label->setMargin(6);
    }
    column_->addWidget(label);
    return label;
}

QLabel* StepView::add_heading(const QString& text, double scale) {
    QLabel* heading = add_markup(text.toHtmlEscaped());
    heading->setFont(scaled_font(font(), scale, true));
    return heading;
}

void StepView::add_notes(const std::vector<std::string>& notes) {
    for (const std::string& note : notes) {
        add_markup(tinted_markup(Colours(palette()).muted, escaped_markup(note)));
    }
}

} // namespace bufscope::ui
