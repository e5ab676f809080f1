#include "session/timeline/timeline_panel.hpp"

#include "common/labels.hpp"
#include "common/theme.hpp"
#include "core/text.hpp"
#include "session/model/strings.hpp"

#include <QFileDialog>
#include <QMenu>
#include <QToolButton>
#include <QVBoxLayout>

namespace bufscope::ui {

TimelinePanel::TimelinePanel(TimelineModel& model, QAction* enlarge, QWidget* parent)
    : QWidget(parent), model_(model), view_(new TimelineView(model)), caption_(new Caption), races_(new QToolButton) {
    add_actions();
    caption_->setObjectName("timeline_caption");
    races_->setObjectName("timeline_races");
    races_->setIcon(line_icon("problem"));
    races_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    races_->setToolTip("Go to the next command that is in a race (R)");
    connect(races_, &QToolButton::clicked, this, [this] { view_->choose_next_race(true); });
    auto* larger = new QToolButton;
    larger->setDefaultAction(enlarge);
    auto* more = new QToolButton;
    more->setIcon(line_icon("more"));
    more->setAccessibleName("Timeline menu");
    more->setToolTip("Zoom, pauses and export");
    // Not the panel's child: with a menu as its first, `setFocusProxy` cuts the panel out of the Tab key's round.
    more->setMenu(new QMenu(more));
    more->menu()->addActions(view_->actions());
    more->setPopupMode(QToolButton::InstantPopup);

    auto* below = new QHBoxLayout;
    below->setContentsMargins(4, 0, 0, 0);
    below->addWidget(caption_, 1);
    for (QToolButton* button : {races_, larger, more}) {
        button->setAutoRaise(true);
        below->addWidget(button);
    }
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(view_, 1);
    layout->addLayout(below);
    setFocusProxy(view_);
    connect(&model, &TimelineModel::changed, this, &TimelinePanel::refresh);
    refresh();
}

void TimelinePanel::add_actions() {
    view_->setContextMenuPolicy(Qt::ActionsContextMenu);
    view_->addAction("Zoom &in\t+", this, [this] { view_->zoom(2); });
    view_->addAction("Zoom &out\t-", this, [this] { view_->zoom(0.5); });
    view_->addAction("Zoom to the &command\tEnter", view_, &TimelineView::zoom_to_marked);
    view_->addAction("Show &all\t0", view_, &TimelineView::show_all);
    view_->addAction("Follow the &latest\tEnd", view_, &TimelineView::show_latest);
    QAction* folded = view_->addAction("&Shorten the time without work");
    folded->setCheckable(true);
    folded->setChecked(true);
    connect(folded, &QAction::toggled, view_, &TimelineView::set_folded);
    view_->addAction("&Export as Chrome trace JSON…", this, &TimelinePanel::choose_and_export);
    export_ = new QAction("The t&imeline as Chrome trace JSON…", this);
    connect(export_, &QAction::triggered, this, &TimelinePanel::choose_and_export);
}

void TimelinePanel::mark_row(int row) {
    if (row >= 0 || view_->marked_row() >= 0) {
        view_->mark_row(row);
        refresh();
    }
}

void TimelinePanel::refresh() {
    const std::size_t races = model_.race_count(), expected = model_.expected_race_count();
    races_->setText(to_qt(races == 0 ? counted(expected, "expected race")
                                     : counted(races, "race") +
                                           (expected == 0 ? "" : ", " + std::to_string(expected) + " more expected")));
    races_->setVisible(races + expected > 0);
    const int row = view_->marked_row();
    const timeline::Bar* bar = model_.bar_of(row);
    caption_->setText(bar != nullptr ? QString("Row %1 ").arg(row + 1) + TimelineModel::times_text(*bar)
                      : row >= 0     ? QString("Row %1 is not in effect, or has not returned.").arg(row + 1)
                                     : "Wheel to zoom, drag to pan, click a bar.");
    caption_->setToolTip(bar != nullptr ? plain_tooltip(model_.story(*bar)) : QString());
}

void TimelinePanel::choose_and_export() {
    QFileDialog dialog(window(), "Export the timeline", {}, "Chrome trace JSON (*.json)");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("json");
    dialog.selectFile("timeline.json");
    if (dialog.exec() == QDialog::Accepted) {
        model_.export_trace(dialog.selectedFiles().front());
    }
}

} // namespace bufscope::ui
