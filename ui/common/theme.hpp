#pragma once

#include <QColor>
#include <QFont>
#include <QIcon>
#include <QPalette>

namespace bufscope::ui {

enum class Theme { system, light, dark };

void apply_theme(Theme theme);

/// The colours that carry a meaning, chosen to suit a palette.
struct Colours {
    explicit Colours(const QPalette& palette);

    bool dark;
    QColor text, base, muted, rule, accent, error, changed, nan, infinity, bookmark;
};

/// `amount` of the way from one colour to another.
QColor blend(const QColor& from, const QColor& to, float amount);
QFont fixed_font();
QFont scaled_font(QFont font, double factor, bool bold = false);
/// One of resources/icons, drawn in the palette's text colour at any scale.
QIcon line_icon(const QString& name);
QIcon application_icon();

} // namespace bufscope::ui
