#include "presentation/presentation.hpp"

#include "window/shell.hpp"

#include <QApplication>
#include <QMenu>
#include <QToolBar>

namespace bufscope::ui {
namespace {

constexpr double presentation_scale = 1.5;

QFont font_times(QFont font, double factor) {
    font.setPointSizeF(font.pointSizeF() * factor);
    return font;
}

/// The application's font reaches only the widgets that have none of their own.
void scale_all_type(double factor) {
    std::vector<std::pair<QPointer<QWidget>, QFont>> own_fonts;
    for (QWidget* widget : QApplication::allWidgets()) {
        if (widget->testAttribute(Qt::WA_SetFont)) {
            own_fonts.emplace_back(widget, widget->font());
        }
        // A limit on the width alone was measured in characters.
        if (const int most = widget->maximumWidth();
            most < QWIDGETSIZE_MAX && widget->maximumHeight() == QWIDGETSIZE_MAX) {
            const auto scaled = static_cast<int>(std::lround(most * factor));
            widget->minimumWidth() == most ? widget->setFixedWidth(scaled) : widget->setMaximumWidth(scaled);
        }
    }
    QApplication::setFont(font_times(QApplication::font(), factor));
    for (const auto& [widget, font] : own_fonts) {
        if (widget) {
            widget->setFont(font_times(font, factor));
        }
    }
}

} // namespace

void add_presentation_mode(Shell& shell) {
    QAction* action = shell.view_menu->addAction("&Presentation mode");
    action->setShortcut(Qt::Key_F12);
    action->setStatusTip("Larger type and charts, for a projector");
    action->setCheckable(true);
    QObject::connect(action, &QAction::toggled, &shell, [&shell](bool on) {
        const double factor = on ? presentation_scale : 1 / presentation_scale;
        scale_all_type(factor);
        shell.toolbar->setIconSize(shell.toolbar->iconSize() * factor);
        // With their words, the buttons would not fit a projector's width.
        shell.toolbar->setToolButtonStyle(on ? Qt::ToolButtonIconOnly : Qt::ToolButtonTextBesideIcon);
    });
}

} // namespace bufscope::ui
