#include "common/code_view.hpp"

#include "common/theme.hpp"
#include "common/widgets.hpp"

#include <QPainter>
#include <QSyntaxHighlighter>
#include <QTextBlock>

namespace bufscope::ui {
namespace {

class CommentDimmer : public QSyntaxHighlighter {
public:
    CommentDimmer(QPlainTextEdit* view, QString marker)
        : QSyntaxHighlighter(view->document()), view_(view), marker_(std::move(marker)) {}

protected:
    void highlightBlock(const QString& text) override {
        const qsizetype start = text.indexOf(marker_);
        if (start >= 0 && QStringView(text).left(start).count('"') % 2 == 0) {
            setFormat(static_cast<int>(start), static_cast<int>(text.size() - start), Colours(view_->palette()).muted);
        }
    }

private:
    QPlainTextEdit* view_;
    QString marker_;
};

} // namespace

CodeView::CodeView(QWidget* parent) : QPlainTextEdit(parent), gutter_(new QWidget(this)) {
    setFont(fixed_font());
    setLineWrapMode(NoWrap);
    setFrameShape(NoFrame);
    setTabStopDistance(fontMetrics().horizontalAdvance("    "));
    gutter_->installEventFilter(this);
    connect(this, &QPlainTextEdit::blockCountChanged, this, &CodeView::place_gutter);
    connect(this, &QPlainTextEdit::updateRequest, gutter_, qOverload<>(&QWidget::update));
    place_gutter();
    on_events(this, {QEvent::Resize, QEvent::FontChange}, [this] { place_gutter(); });
    on_events(this, {QEvent::PaletteChange}, [this] { mark_line(marked_line_, failed_, false); });
}

void CodeView::dim_comments(const QString& marker) {
    on_events(this, {QEvent::PaletteChange}, [dimmer = new CommentDimmer(this, marker)] { dimmer->rehighlight(); });
}

void CodeView::mark_line(int line, bool failed, bool go_there) {
    marked_line_ = line;
    failed_ = failed;
    QList<QTextEdit::ExtraSelection> marks;
    if (const QTextBlock block = document()->findBlockByNumber(line - 1); block.isValid()) {
        const Colours colours(palette());
        QTextEdit::ExtraSelection mark{QTextCursor(block), {}};
        mark.format.setBackground(blend(colours.base, failed ? colours.error : colours.accent, 0.16F));
        mark.format.setProperty(QTextFormat::FullWidthSelection, true);
        marks.push_back(mark);
        if (go_there) {
            setTextCursor(mark.cursor);
        }
    }
    setExtraSelections(marks);
    gutter_->update();
}

void CodeView::set_right_margin(int width) {
    right_margin_ = width;
    place_gutter();
}

void CodeView::place_gutter() {
    const int width = fontMetrics().horizontalAdvance(QString::number(std::max(blockCount(), 10)) + "    ");
    setViewportMargins(width, 0, right_margin_, 0);
    gutter_->setGeometry(0, 0, width, height());
}

void CodeView::keyPressEvent(QKeyEvent* event) {
    // Where Tab indents, this is the way out.
    if (event->key() == Qt::Key_Backtab && !event->modifiers().testFlag(Qt::ControlModifier)) {
        window()->setAttribute(Qt::WA_KeyboardFocusChange);
        QWidget::focusNextPrevChild(false); // NOLINT(bugprone-parent-virtual-call): the parent's refuses
        return;
    }
    const QString line = textCursor().block().text().left(textCursor().positionInBlock());
    QPlainTextEdit::keyPressEvent(event);
    if (event->key() == Qt::Key_Return && event->modifiers() == Qt::NoModifier && !isReadOnly()) {
        const auto first_word = std::ranges::find_if_not(line, [](QChar letter) { return letter.isSpace(); });
        insertPlainText(line.left(first_word - line.begin()));
    }
}

bool CodeView::eventFilter(QObject* watched, QEvent* event) {
    if (watched == gutter_ && event->type() == QEvent::Paint) {
        paint_gutter();
        return true;
    }
    return QPlainTextEdit::eventFilter(watched, event);
}

void CodeView::paint_gutter() {
    const Colours colours(palette());
    QPainter painter(gutter_);
    painter.fillRect(gutter_->rect(), blend(colours.base, colours.text, 0.04F));
    for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
        const double top = blockBoundingGeometry(block).translated(contentOffset()).top();
        if (top > height()) {
            break;
        }
        const int line = block.blockNumber() + 1;
        const QString mark = line != marked_line_ ? "" : failed_ ? "✗ " : "▶ ";
        painter.setPen(mark.isEmpty() ? colours.muted : failed_ ? colours.error : colours.accent);
        painter.drawText(QRectF(0, top, gutter_->width() - 6, fontMetrics().height()), Qt::AlignRight,
                         mark + (number_of(line) > 0 ? QString::number(number_of(line)) : QString()));
    }
}

} // namespace bufscope::ui
