#include "shell/help/manual_view.hpp"

#include "common/theme.hpp"

#include <QAbstractTextDocumentLayout>
#include <QDesktopServices>
#include <QDir>
#include <QImageReader>
#include <QMouseEvent>
#include <QRegularExpression>
#include <QResource>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QTextBlock>
#include <QTextTable>

#include <string_view>

namespace bufscope::embedded {
std::string_view manual();
}

namespace bufscope::ui {
namespace {

constexpr int manual_margin = 16;
/// At its full size, a picture of the window is easily taken for the window.
constexpr int widest_picture = 900;

QString manual_resource(const QString& path) {
    [[maybe_unused]] static const bool registered =
        QResource::registerResource(reinterpret_cast<const uchar*>(embedded::manual().data()));
    return ":/manual/" + path;
}

/// Where `link` leads from the page at `path`.
QUrl manual_link(const QString& path, const QUrl& link) {
    const QUrl target = QUrl("file:///" + path).resolved(link);
    QUrl from_root;
    from_root.setPath(target.path().mid(1));
    from_root.setFragment(target.fragment());
    return from_root;
}

/// As Markdown sites name a heading.
QString heading_anchor(const QString& heading) {
    static const QRegularExpression punctuation(R"([^\w\- ])", QRegularExpression::UseUnicodePropertiesOption);
    return heading.toLower().remove(punctuation).replace(' ', '-');
}

/// Calls `change` with a cursor around each run of equally formatted text, whose format it may change.
void for_each_format_run(QTextDocument& document, const std::function<void(QTextCursor&)>& change) {
    std::vector<std::pair<int, int>> runs; // Fragments would not outlast the changes.
    for (QTextBlock block = document.begin(); block.isValid(); block = block.next()) {
        for (const QTextLayout::FormatRange& range : block.textFormats()) {
            runs.emplace_back(block.position() + range.start, range.length);
        }
    }
    QTextCursor run(&document);
    run.beginEditBlock();
    for (const auto& [start, length] : runs) {
        run.setPosition(start);
        run.setPosition(start + length, QTextCursor::KeepAnchor);
        change(run);
    }
    run.endEditBlock();
}

void style_manual_table(QTextTable& table, const Colours& colours) {
    QTextTableFormat format = table.format();
    format.setBorder(1);
    format.setBorderCollapse(true);
    format.setBorderStyle(QTextFrameFormat::BorderStyle_Solid);
    format.setBorderBrush(blend(colours.base, colours.text, 0.25F));
    format.setCellSpacing(0);
    format.setCellPadding(4);
    format.setTopMargin(6);
    format.setBottomMargin(10);
    table.setFormat(format);
}

void style_manual(QTextDocument& document, const Colours& colours) {
    for (QTextBlock block = document.begin(); block.isValid(); block = block.next()) {
        QTextBlockFormat format = block.blockFormat();
        if (format.headingLevel() > 0) {
            format.setTopMargin(block.position() == 0 ? 0 : 18);
            format.setBottomMargin(6);
        } else if (format.hasProperty(QTextFormat::BlockCodeLanguage)) {
            format.setBackground(blend(colours.base, colours.text, 0.07F));
            format.setNonBreakableLines(false); // One long line would make the whole page scroll sideways.
        }
        QTextCursor(block).setBlockFormat(format);
    }
    for_each_format_run(document, [&](QTextCursor& run) {
        QTextCharFormat change;
        const QTextCharFormat format = run.charFormat();
        if (format.isAnchor()) {
            change.setForeground(colours.accent);
        }
        if (format.fontFixedPitch() || run.blockFormat().hasProperty(QTextFormat::BlockCodeLanguage)) {
            change.setFontFamilies({fixed_font().family()});
            change.setFontPointSize(document.defaultFont().pointSizeF());
            change.setFontWeight(run.blockFormat().headingLevel() > 0 ? QFont::Bold : format.fontWeight());
        }
        if (change.propertyCount() > 0) {
            run.mergeCharFormat(change);
        }
    });
    for (QTextFrame* frame : document.rootFrame()->childFrames()) {
        if (auto* table = qobject_cast<QTextTable*>(frame)) {
            style_manual_table(*table, colours);
        }
    }
}

/// They are scaled here, since a text document would only drop pixels.
void fit_pictures(QTextDocument& document, const QString& path, int room, double pixel_ratio) {
    for_each_format_run(document, [&](QTextCursor& run) {
        if (!run.charFormat().isImageFormat()) {
            return;
        }
        QTextImageFormat format = run.charFormat().toImageFormat();
        QImageReader reader(manual_resource(manual_link(path, QUrl(format.name())).path()));
        const QSize size =
            reader.size().scaled(std::min(room, reader.size().width()), reader.size().height(), Qt::KeepAspectRatio);
        reader.setScaledSize(size * pixel_ratio);
        document.addResource(QTextDocument::ImageResource, QUrl(format.name()), reader.read());
        format.setWidth(size.width());
        format.setHeight(size.height());
        run.setCharFormat(format);
    });
}

} // namespace

QString manual_text(const QString& path) {
    QFile file(manual_resource(path));
    return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
}

QStringList manual_pages() {
    QStringList pages;
    for (const QString& name : QDir(manual_resource("docs")).entryList({"*.md"})) {
        pages.push_back("docs/" + name);
    }
    const QString readme = manual_text("README.md");
    std::ranges::stable_sort(pages, {}, [&](const QString& page) { return readme.lastIndexOf('(' + page + ')'); });
    pages.prepend("README.md");
    return pages;
}

ManualView::ManualView(QWidget* parent) : QTextBrowser(parent) {
    setAccessibleName("Manual");
    setFrameShape(QFrame::NoFrame);
    setOpenLinks(false);
    setUndoRedoEnabled(false);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn); // Otherwise its coming would resize the pictures, and so on.
    connect(this, &QTextBrowser::anchorClicked, this, &ManualView::follow);
    connect(verticalScrollBar(), &QScrollBar::valueChanged, this, &ManualView::note_place);
}

void ManualView::follow(const QUrl& link) {
    if (link.isRelative()) {
        open(manual_link(path(), link));
    } else if (link.scheme() == "https") {
        QDesktopServices::openUrl(link);
    }
}

bool ManualView::open(const QUrl& link) {
    if (manual_text(link.path()).isEmpty()) {
        return false;
    }
    const bool same_page = link.path() == path();
    visits_.resize(++visit_);
    visits_.push_back({link.path()});
    if (!same_page) {
        load();
    }
    bool found = link.fragment().isEmpty();
    for (QTextBlock block = document()->begin(); block.isValid() && !found; block = block.next()) {
        found = block.blockFormat().headingLevel() > 0 && heading_anchor(block.text()) == link.fragment();
        visits_.back().position = found ? block.position() : 0;
    }
    arrange();
    emit moved();
    return found;
}

bool ManualView::can_go(int step) const {
    return visit_ + step >= 0 && visit_ + step < visits_.size();
}

void ManualView::go(int step) {
    if (can_go(step)) {
        visit_ += step;
        load();
        arrange();
        emit moved();
    }
}

void ManualView::load() {
    const QScopedValueRollback quiet(arranging_, true);
    setExtraSelections({});
    document()->setLayoutEnabled(false); // Otherwise it is laid out again for each block that is read.
    if (path().endsWith(".md")) {
        document()->setMarkdown(manual_text(path()),
                                QTextDocument::MarkdownFeatures(QTextDocument::MarkdownDialectGitHub) |
                                    QTextDocument::MarkdownNoHTML);
    } else {
        document()->clear();
        QTextCursor(document()).insertText(manual_text(path()), {});
    }
    document()->setDocumentMargin(manual_margin);
    style_manual(*document(), Colours(palette()));
    document()->setLayoutEnabled(true);
    moveCursor(QTextCursor::Start);
    picture_room_ = 0;
}

void ManualView::arrange() {
    const QScopedValueRollback quiet(arranging_, true);
    if (const int room = std::clamp(viewport()->width() - 2 * manual_margin - 2, 100, widest_picture);
        std::exchange(picture_room_, room) != room) {
        fit_pictures(*document(), path(), room, devicePixelRatioF());
    }
    const Visit visit = visits_.value(visit_);
    // The scroll bar would learn the height only later.
    verticalScrollBar()->setMaximum(std::max(0, qRound(document()->size().height()) - viewport()->height()));
    const QRectF block = document()->documentLayout()->blockBoundingRect(document()->findBlock(visit.position));
    verticalScrollBar()->setValue(visit.position == 0 && visit.offset == 0 ? 0 : qRound(block.top()) + visit.offset);
}

void ManualView::note_place() {
    if (!arranging_ && visit_ >= 0) {
        const QTextBlock block = cursorForPosition({manual_margin, 0}).block();
        visits_[visit_].position = block.position();
        visits_[visit_].offset =
            verticalScrollBar()->value() - qRound(document()->documentLayout()->blockBoundingRect(block).top());
    }
}

QVariant ManualView::loadResource(int /*type*/, const QUrl& /*name*/) {
    // Until `fit_pictures` adds the real one. Given nothing, the document would look in the working folder.
    QImage blank(1, 1, QImage::Format_ARGB32);
    blank.fill(Qt::transparent);
    return blank;
}

void ManualView::resizeEvent(QResizeEvent* event) {
    const QScopedValueRollback quiet(arranging_, true);
    QTextBrowser::resizeEvent(event);
    arrange();
}

void ManualView::changeEvent(QEvent* event) {
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange) {
        go(0);
    }
}

void ManualView::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::BackButton || event->button() == Qt::ForwardButton) {
        go(event->button() == Qt::BackButton ? -1 : 1);
    } else {
        QTextBrowser::mousePressEvent(event);
    }
}

} // namespace bufscope::ui
