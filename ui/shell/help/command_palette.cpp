#include "shell/help/command_palette.hpp"

#include "common/widgets.hpp"

#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenuBar>
#include <QRegularExpression>
#include <QTreeWidget>

namespace bufscope::ui {

CommandPalette::CommandPalette(const QMenuBar& menus, QWidget* parent)
    : QDialog(parent, Qt::Popup), words_(new QLineEdit), matches_(new QTreeWidget) {
    gather(menus.actions(), {});
    setAttribute(Qt::WA_DeleteOnClose);
    words_->setAccessibleName("Find a command");
    words_->setPlaceholderText("Type what you want to do");
    matches_->setAccessibleName("Matching commands");
    matches_->setColumnCount(3);
    matches_->setHeaderHidden(true);
    matches_->setRootIsDecorated(false);
    matches_->setFocusPolicy(Qt::NoFocus);
    matches_->header()->setStretchLastSection(false);
    matches_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    matches_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    auto* frame = new QFrame;
    frame->setFrameShape(QFrame::Box);
    frame->setLayout(vbox({words_, matches_}, style_margins, -1));
    setLayout(vbox({frame}));
    resize((QSize(40, 22) * fontMetrics().height()).boundedTo(parent->size()));
    move(parent->mapToGlobal(QPoint((parent->width() - width()) / 2, menus.height())));
    connect(words_, &QLineEdit::textChanged, this, &CommandPalette::show_matches);
    connect(words_, &QLineEdit::returnPressed, this, &CommandPalette::run_current);
    connect(matches_, &QTreeWidget::itemClicked, this, &CommandPalette::run_current);
    show_matches();
    words_->setFocus();
}

void CommandPalette::gather(const QList<QAction*>& actions, const QString& place) {
    static const QRegularExpression mnemonic("&(.)");
    for (QAction* action : actions) {
        if (action->isSeparator() || !action->isVisible() || !action->isEnabled()) {
            continue;
        }
        const QString name = action->text().section('\t', 0, 0).replace(mnemonic, "\\1");
        if (QMenu* menu = action->menu()) {
            emit menu->aboutToShow(); // Some are filled only then.
            gather(menu->actions(), place.isEmpty() ? name : place + " › " + name);
        } else {
            entries_.push_back({action, name, place});
        }
    }
}

void CommandPalette::show_matches() {
    const QStringList words = words_->text().split(' ', Qt::SkipEmptyParts);
    const auto has_all = [&](const QString& text) {
        return std::ranges::all_of(words,
                                   [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
    };
    std::multimap<int, std::size_t> ranked;
    for (std::size_t index = 0; const Entry& entry : entries_) {
        if (entry.action && has_all(entry.name + ' ' + entry.place + ' ' + entry.action->statusTip())) {
            const bool leads = entry.name.startsWith(words.join(' '), Qt::CaseInsensitive);
            ranked.emplace(leads ? 0 : has_all(entry.name) ? 1 : 2, index);
        }
        ++index;
    }
    matches_->clear();
    for (const auto& [rank, index] : ranked) {
        const Entry& entry = entries_[index];
        auto* item = new QTreeWidgetItem(
            matches_, {entry.name, entry.place, entry.action->shortcut().toString(QKeySequence::NativeText)});
        item->setData(0, Qt::UserRole, static_cast<qulonglong>(index));
        item->setForeground(1, palette().placeholderText());
    }
    matches_->setCurrentItem(matches_->topLevelItem(0));
}

void CommandPalette::run_current() {
    if (const QTreeWidgetItem* item = matches_->currentItem()) {
        if (QAction* action = entries_.at(item->data(0, Qt::UserRole).toULongLong()).action) {
            // Once the focus is back where it was, since some commands act on whatever has it.
            QMetaObject::invokeMethod(action, &QAction::trigger, Qt::QueuedConnection);
        }
        close();
    }
}

void CommandPalette::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (key == Qt::Key_Up || key == Qt::Key_Down || key == Qt::Key_PageUp || key == Qt::Key_PageDown) {
        static_cast<QObject*>(matches_)->event(event); // Sent, it would come back here at either end of the list.
    } else {
        QDialog::keyPressEvent(event);
    }
}

} // namespace bufscope::ui
