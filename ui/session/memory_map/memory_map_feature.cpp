#include "common/labels.hpp"
#include "session/memory_map/map_view.hpp"
#include "session/model/strings.hpp"
#include "session/timeline/dock_enlarger.hpp"
#include "shell/window/shell.hpp"
#include "shell/window/timing_tabs.hpp"
#include "tools/charts/bandwidth_chart.hpp"

#include <QTabWidget>
#include <QToolButton>
#include <QVBoxLayout>

namespace bufscope::ui {

void add_memory_map_feature(Shell& shell) {
    auto* view = new MemoryMapView(*shell.session);
    auto* caption = new Caption;
    auto* larger = new QToolButton;
    larger->setDefaultAction(shell.findChild<DockEnlarger*>());
    larger->setAutoRaise(true);
    auto* below = new QHBoxLayout;
    below->setContentsMargins(4, 0, 0, 0);
    below->addWidget(caption, 1);
    below->addWidget(larger);
    auto* panel = new QWidget;
    auto* layout = new QVBoxLayout(panel);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(view, 1);
    layout->addLayout(below);
    panel->setFocusProxy(view);

    shell.timing->insertTab(2, panel, "Memory map");
    add_timing_entry(shell, "&Memory map", QKeySequence("Shift+F8"), panel);
    add_timing_entry(shell, "&Bandwidth chart", {}, shell.timing->findChild<BandwidthChart*>());
    QObject::connect(&shell, &Shell::log_row_marked, view, &MemoryMapView::mark_row);
    QObject::connect(view, &MemoryMapView::row_chosen, &shell, &Shell::log_row_requested);
    QObject::connect(view, &MemoryMapView::buffer_chosen, &shell,
                     [&shell](const QString& name) { shell.workspace->show_buffer(name.toStdString()); });
    QObject::connect(view, &MemoryMapView::redrawn, caption, [view, caption] {
        caption->setText(view->scene().heading);
        caption->setToolTip(plain_tooltip(view->scene().heading));
    });
}

} // namespace bufscope::ui
