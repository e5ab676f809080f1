#include "tools/memtest/verdict_view.hpp"

#include "common/theme.hpp"
#include "report/memtest.hpp"
#include "session/model/strings.hpp"

#include <QAbstractTextDocumentLayout>
#include <QEvent>
#include <QScrollBar>
#include <QtMath>

namespace bufscope::ui {

VerdictView::VerdictView(const MemtestRun& run) : run_(run) {
    setAccessibleName("What the test found");
    setFrameShape(QFrame::NoFrame);
    setMinimumHeight(2 * fontMetrics().height());
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Maximum);
    document()->setDocumentMargin(6);
    connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
            &QWidget::updateGeometry);
}

QSize VerdictView::sizeHint() const {
    return {0, qCeil(document()->size().height()) + 2};
}

void VerdictView::refresh() {
    const Colours colours(palette());
    const MemtestUpdate& result = run_.result();
    QString html;
    const auto add = [&](std::string_view text, const QColor& colour, const QString& style = {}) {
        html += QString("<p style='margin:0 0 2px 0; color:%1; %2'>%3</p>")
                    .arg(colour.name(), style, to_qt(text).toHtmlEscaped());
    };
    if (result.bytes == 0) {
        add("The test writes patterns over a device's memory and reads them back. It takes memory of its own, in a "
            "process of its own, so your buffers are safe.",
            colours.text);
        add("Without a size it takes most of what is free, and other programs may find little left meanwhile.",
            colours.muted);
    } else {
        const bool passed = verdict_of(result) == MemtestVerdict::passed;
        add(report::memtest_verdict(result),
            has_faults(result) ? colours.error
            : passed           ? colours.bookmark
                               : colours.text,
            "font-weight:bold");
        for (const MemtestFinding& finding : result.diagnosis) {
            add(finding.summary, colours.text);
        }
        add(report::ecc_text(result.ecc), colours.text);
        for (const std::string& note : result.notes) {
            add(note, colours.muted);
        }
        add(report::memtest_heading(result), colours.muted);
    }
    // Setting the text drops the user's selection and place.
    if (std::exchange(html_, html) != html) {
        const int place = verticalScrollBar()->value();
        setHtml(html);
        verticalScrollBar()->setValue(place);
    }
}

void VerdictView::changeEvent(QEvent* event) {
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange) {
        refresh();
    }
}

} // namespace bufscope::ui
