#include "tools/memtest/record_view.hpp"

#include "common/roomy_delegate.hpp"
#include "common/theme.hpp"
#include "core/text.hpp"
#include "session/model/strings.hpp"

#include <QHeaderView>
#include <QPushButton>
#include <QTreeView>
#include <QVBoxLayout>

namespace bufscope::ui {

RecordView::RecordView(const MemtestUpdate& result)
    : result_(result), caption_(new Caption), all_(new QPushButton("Show all")), table_(new QTreeView) {
    caption_->setAccessibleName("Which errors are listed");
    table_->setAccessibleName("Recorded errors");
    table_->setModel(&model_);
    table_->setItemDelegate(new RoomyDelegate(table_));
    table_->setFont(scaled_font(fixed_font(), 0.9));
    table_->header()->setFont(font());
    table_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    table_->header()->setResizeContentsPrecision(50);
    table_->setRootIsDecorated(false);
    table_->setUniformRowHeights(true);
    table_->setAlternatingRowColors(true);
    table_->setFrameShape(QFrame::NoFrame);
    setFocusProxy(table_);
    auto* line = new QHBoxLayout;
    line->setContentsMargins(8, 3, 6, 3);
    line->addWidget(caption_, 1);
    line->addWidget(all_);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(line);
    layout->addWidget(table_, 1);
    connect(all_, &QPushButton::clicked, this, [this] {
        table_->setFocus();
        show_only({});
    });
}

void RecordView::show_only(RecordFilter filter) {
    model_.set_filter(std::move(filter));
    refresh();
}

void RecordView::refresh() {
    model_.follow(result_.records);
    const QString& title = model_.filter().title;
    QString text = to_qt(counted(model_.rowCount(), "record")) + (title.isEmpty() ? "" : " " + title) + ".";
    if (result_.records.size() < result_.errors) {
        text += QString(" Only %1 of the %2 errors were recorded.")
                    .arg(grouped(result_.records.size()), grouped(result_.errors));
    }
    caption_->setText(result_.errors == 0 ? "A word that reads wrong is listed here." : text);
    all_->setVisible(!title.isEmpty());
}

} // namespace bufscope::ui
