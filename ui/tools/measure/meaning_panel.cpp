#include "tools/measure/meaning_panel.hpp"

#include "apis/api.hpp"
#include "common/theme.hpp"
#include "report/figures.hpp"
#include "report/meaning.hpp"
#include "session/model/strings.hpp"
#include "tools/charts/sample_chart.hpp"

#include <QHBoxLayout>
#include <QScrollBar>
#include <QTextBrowser>
#include <QToolButton>

namespace bufscope::ui {
namespace {

constexpr std::size_t max_sections_shown = 32;

QString tinted_text(const QString& text, const QColor& colour) {
    return "<span style='color:" + colour.name() + "'>" + text.toHtmlEscaped() + "</span>";
}

QString provenance_of(const report::Section& section, std::span<const report::Run> runs) {
    QStringList facts{to_qt(report::describe_device(section.device))};
    if (const auto run = std::ranges::find(runs, section.run, &report::Run::name); run != runs.end()) {
        const report::Machine& machine = run->machine;
        if (!names_host(section.device.id)) {
            facts << to_qt(machine.cpu) << to_qt(machine.system);
        }
        facts << to_qt(run->name) << to_qt(machine.date).replace('T', ' ').replace("Z", " UTC")
              << (run->complete ? "" : "incomplete");
    }
    facts.removeAll("");
    return facts.join(" · ");
}

} // namespace

MeaningPanel::MeaningPanel(QWidget* parent)
    : QWidget(parent), samples_(new SampleChart), text_(new QTextBrowser), close_(new QToolButton) {
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    samples_->setFixedWidth(14 * fontMetrics().height());
    text_->setAccessibleName("What the results mean");
    text_->setFrameShape(QFrame::NoFrame);
    text_->setFont(scaled_font(font(), 0.94));
    text_->setMinimumHeight(2 * fontMetrics().height());
    close_->setIcon(line_icon("close"));
    close_->setAutoRaise(true);
    close_->setAccessibleName("Close the point");
    close_->setToolTip("Back to what the results mean");
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(4, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(samples_);
    layout->addWidget(text_, 1);
    layout->addWidget(close_, 0, Qt::AlignTop);
    connect(close_, &QToolButton::clicked, this, &MeaningPanel::close_point);
    close_point();
}

void MeaningPanel::show_meaning(std::span<const report::Section> sections, std::span<const report::Run> runs) {
    const Colours colours(palette());
    const std::vector<std::string> sources = report::source_names(sections);
    QStringList lines, origins;
    for (std::size_t i = 0; i < std::min(sections.size(), max_sections_shown); ++i) {
        const report::Section& section = sections[i];
        const QString meaning = to_qt(report::meaning_of(section)).join(' ').toHtmlEscaped();
        const bool alarming = meaning.isEmpty() || std::ranges::any_of(section.points, report::is_wrong);
        const QString cautions = to_qt(report::cautions_of(section)).join(' ');
        lines << (sections.size() > 1 ? "<b>" + to_qt(sources[i]).toHtmlEscaped() + ":</b> " : "") +
                     (alarming ? tinted_text(cautions, meaning.isEmpty() ? colours.text : colours.error) + ' ' + meaning
                               : meaning + ' ' + tinted_text(cautions, colours.muted));
        origins << tinted_text(provenance_of(section, runs), colours.muted);
    }
    if (const QString html = (lines + origins).join("<br>");
        std::exchange(meaning_, html) != html && close_->isHidden()) {
        const int scrolled = text_->verticalScrollBar()->value();
        text_->setHtml(meaning_);
        text_->verticalScrollBar()->setValue(scrolled);
    }
}

void MeaningPanel::show_point(const Measurement& point) {
    QStringList lines = to_qt(report::describe_point(point)).toHtmlEscaped().split('\n');
    lines.front() = "<b>" + lines.front() + "</b>";
    text_->setHtml(lines.join("<br>"));
    samples_->show_samples(point.samples_ns, point.median_ns.value_or(0));
    close_->show();
}

void MeaningPanel::close_point() {
    samples_->show_samples({}, 0);
    close_->hide();
    text_->setHtml(meaning_);
    emit point_closed();
}

} // namespace bufscope::ui
