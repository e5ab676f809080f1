#include "log/log_panel.hpp"

#include "common/labels.hpp"
#include "common/theme.hpp"
#include "session/strings.hpp"
#include "session/throttle.hpp"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>
#include <QTableView>
#include <QVBoxLayout>

namespace bufscope::ui {
namespace {

class LogDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        const Colours colours(option->palette);
        const bool retired = index.data(LogModel::retired_role).toBool();
        if (index.column() == LogModel::command_column) {
            option->font = fixed_font();
        }
        option->font.setItalic(retired);
        if (index.data(LogModel::failed_role).toBool()) {
            option->palette.setColor(QPalette::Text, colours.error);
        } else if (retired || index.column() == LogModel::number_column) {
            option->palette.setColor(QPalette::Text, colours.muted);
        }
    }
};

} // namespace

LogPanel::LogPanel(Session& session, QWidget* parent)
    : QWidget(parent), session_(session), table_(new QTableView), console_(new Console(session)) {
    table_->setAccessibleName("Log");
    table_->setModel(&session.log());
    table_->setItemDelegate(new LogDelegate(this));
    table_->setSelectionBehavior(QAbstractItemView::SelectRows);
    table_->setShowGrid(false);
    table_->setWordWrap(false);
    table_->setAlternatingRowColors(true);
    table_->setTabKeyNavigation(false);
    table_->verticalHeader()->hide();
    // Fixed sizes keep the cost of a new row independent of the log's length.
    table_->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    table_->verticalHeader()->setMinimumSectionSize(0);
    table_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
    fit_columns();
    add_actions();

    auto* notice = new Notice;
    notice->setObjectName("console_notice");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(2);
    layout->addWidget(table_, 1);
    layout->addWidget(notice);
    layout->addWidget(console_);
    setFocusProxy(console_);

    auto* follow = new Throttle(this, 40, [this] { table_->scrollToBottom(); });
    connect(&session.log(), &LogModel::rowsInserted, this, [this, follow] {
        const QScopedValueRollback quiet(selecting_, true);
        table_->clearSelection();
        follow->request();
    });
    connect(console_, &Console::informed, notice, &Notice::inform);
    connect(console_, &Console::complained, notice, &Notice::complain);
    connect(console_, &Console::ran, follow, &Throttle::request);
    connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        if (!selecting_ && selected_row() >= 0) {
            emit row_chosen(selected_row());
        }
    });
    // A row that was selected from its bytes leads nowhere until it is clicked.
    connect(table_, &QTableView::clicked, this, [this](const QModelIndex& index) { emit row_chosen(index.row()); });
}

void LogPanel::fit_columns() {
    QHeaderView* header = table_->horizontalHeader();
    header->setHighlightSections(false);
    const auto fit = [&](int column, const QString& widest) {
        header->resizeSection(column, fontMetrics().horizontalAdvance(widest) + 12);
    };
    fit(LogModel::number_column, "000");
    fit(LogModel::host_column, "00.0 ms");
    fit(LogModel::device_column, "00.0 ms");
    fit(LogModel::route_column, "zero-copy");
    header->setSectionResizeMode(LogModel::command_column, QHeaderView::Stretch);
    header->setSectionResizeMode(LogModel::outcome_column, QHeaderView::Stretch);
    connect(&session_.log(), &LogModel::rowsInserted, this, [this, header](const QModelIndex&, int, int last) {
        const int width = fontMetrics().horizontalAdvance(QString::number(last + 1)) + 12;
        header->resizeSection(LogModel::number_column, std::max(width, header->sectionSize(LogModel::number_column)));
    });
}

void LogPanel::add_actions() {
    table_->setContextMenuPolicy(Qt::ActionsContextMenu);
    QAction* copy = table_->addAction("&Copy commands", QKeySequence::Copy, this, [this] {
        QModelIndexList rows = table_->selectionModel()->selectedRows();
        std::ranges::sort(rows, {}, &QModelIndex::row);
        QStringList lines;
        for (const QModelIndex& row : rows) {
            lines.push_back(to_qt(to_text(session_.log().entry(row.row()).command)));
        }
        QApplication::clipboard()->setText(lines.join('\n'));
    });
    copy->setShortcutContext(Qt::WidgetShortcut);
    table_->addAction("&Edit in the console", this, [this] {
        if (selected_row() >= 0) {
            console_->setText(to_qt(to_text(session_.log().entry(selected_row()).command)));
            console_->setFocus();
        }
    });
}

void LogPanel::select_row(int row) {
    const QScopedValueRollback quiet(selecting_, true);
    if (row < 0) {
        table_->clearSelection();
        return;
    }
    table_->selectionModel()->setCurrentIndex(session_.log().index(row, LogModel::command_column),
                                              QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
}

int LogPanel::selected_row() const {
    const QItemSelection selection = table_->selectionModel()->selection();
    return selection.isEmpty() ? -1 : selection.back().bottom();
}

} // namespace bufscope::ui
