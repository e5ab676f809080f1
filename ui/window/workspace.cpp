#include "window/workspace.hpp"

#include "session/strings.hpp"

#include <QMessageBox>
#include <QScopedValueRollback>
#include <QTabBar>
#include <QToolButton>

#include <ranges>

namespace bufscope::ui {
namespace {

/// The buffers that could show a command's effect, best first: those that it names, from its target back, then the
/// rest.
std::vector<const BufferInfo*> buffers_to_show(const Session& session, const Command& command) {
    std::vector<const BufferInfo*> buffers;
    for (const std::string_view word : std::views::reverse(command.arguments)) {
        if (const BufferInfo* named = session.buffer(word.substr(0, word.find('[')))) {
            buffers.push_back(named);
        }
    }
    for (const BufferInfo& buffer : session.inventory().buffers) {
        buffers.push_back(&buffer);
    }
    return buffers;
}

/// Pending work may or may not have written its bytes yet.
std::vector<Touch> touches_of(const Result& result) {
    std::vector<Touch> touches = result.report ? result.report->touched : std::vector<Touch>();
    for (Touch& touch : touches) {
        if (result.pending && touch.access == Touch::Access::written) {
            touch.access = Touch::Access::possibly_written;
        }
    }
    return touches;
}

} // namespace

Workspace::Workspace(Session& session, QWidget* parent) : QTabWidget(parent), session_(session) {
    setAccessibleName("Buffers and pages");
    setDocumentMode(true);
    setMovable(true);
    setElideMode(Qt::ElideMiddle);
    setUsesScrollButtons(true);
    connect(this, &QTabWidget::currentChanged, this, [this] { emit selection_changed(current_buffer(), !switching_); });
    connect(&session, &Session::inventory_changed, this, &Workspace::close_freed_buffers);
    connect(&session, &Session::state_changed, this, [this] { touches_.clear(); });
    connect(&session, &Session::settled, this, [this](int row) {
        if (const Result& result = session_.log().entry(row).result; result.report && !result.analysis) {
            highlight(touches_of(result));
        }
    });
}

void Workspace::add_page(Page* page, const QString& icon, const QString& title) {
    const int index = addTab(page, line_icon(icon), QString(title).replace('&', "&&"));
    auto* close = new QToolButton;
    close->setIcon(line_icon("close"));
    close->setAutoRaise(true);
    close->setFixedSize(18, 18);
    close->setFocusPolicy(Qt::NoFocus);
    close->setAccessibleName("Close " + title);
    connect(close, &QToolButton::clicked, this, [this, page] { close_page(indexOf(page)); });
    tabBar()->setTabButton(index, QTabBar::RightSide, close);
    connect(page, &QWidget::windowTitleChanged, this,
            [this, page](QString text) { setTabText(indexOf(page), text.replace('&', "&&")); });
    setCurrentIndex(index);
}

void Workspace::close_page(int index) {
    auto* page = qobject_cast<Page*>(widget(index));
    if (page == nullptr) {
        return;
    }
    if (page->has_unsaved_work() &&
        QMessageBox::warning(this, "Bufscope", "This tab has text that is in no file and not in the log. Close it?",
                             QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Cancel) != QMessageBox::Discard) {
        return;
    }
    remove_page(page);
}

void Workspace::remove_page(QWidget* page) {
    const QScopedValueRollback automatic(switching_, true);
    removeTab(indexOf(page));
    page->setParent(nullptr);
    page->deleteLater();
    if (count() == 0) {
        emit emptied();
    }
}

std::vector<BufferPage*> Workspace::buffer_pages() const {
    std::vector<BufferPage*> pages;
    for (int index = 0; index < count(); ++index) {
        if (auto* page = qobject_cast<BufferPage*>(widget(index))) {
            pages.push_back(page);
        }
    }
    return pages;
}

BufferPage* Workspace::show_buffer(const std::string& name) {
    const BufferInfo* buffer = session_.buffer(name);
    if (buffer == nullptr) {
        return nullptr;
    }
    for (BufferPage* page : buffer_pages()) {
        if (page->contents().buffer().name == name) {
            setCurrentWidget(page);
            return page;
        }
    }
    auto* page = new BufferPage(session_, *buffer);
    page->contents().highlight(touches_);
    connect(page, &BufferPage::form_requested, this, &Workspace::form_requested);
    connect(&page->grid(), &ByteGrid::selection_changed, this, [this, page] {
        emit selection_changed(page, true);
        emit cursor_moved(page);
    });
    add_page(page, buffer->role == BufferInfo::Role::mapping ? "map" : "buffer", to_qt(name));
    return page;
}

void Workspace::show_effect(const Command& command, const Result& result) {
    const QScopedValueRollback automatic(switching_, true);
    std::vector<Touch> touches = touches_of(result);
    if (result.report && !result.analysis) {
        highlight(touches);
    }
    if (result.buffer && show_buffer(result.buffer->name) != nullptr) {
        return;
    }
    std::ranges::sort(touches, {}, [](const Touch& touch) {
        return std::pair(touch.access == Touch::Access::read, touch.offset_bytes);
    });
    const std::vector<const BufferInfo*> buffers = buffers_to_show(session_, command);
    for (const Touch& touch : touches) {
        for (const BufferInfo* buffer : buffers) {
            if (const std::optional<std::uint64_t> start = locate_touch(*buffer, touch)) {
                show_buffer(buffer->name)->grid().reveal(*start);
                return;
            }
        }
    }
}

void Workspace::highlight(const std::vector<Touch>& touches) {
    touches_ = touches;
    for (BufferPage* page : buffer_pages()) {
        page->contents().highlight(touches);
    }
}

void Workspace::close_freed_buffers() {
    for (BufferPage* page : buffer_pages()) {
        const std::string& name = page->contents().buffer().name;
        if (session_.replaying() && session_.buffer(name) == nullptr) {
            awaited_.insert(name);
        } else if (session_.buffer(name) != nullptr) {
            awaited_.erase(name);
        } else if (!awaited_.contains(name) || !session_.ready()) {
            awaited_.erase(name);
            remove_page(page);
        }
    }
}

bool Workspace::has_unsaved_work() const {
    return std::ranges::any_of(findChildren<Page*>(), &Page::has_unsaved_work);
}

} // namespace bufscope::ui
