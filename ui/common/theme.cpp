#include "common/theme.hpp"

#include <QApplication>
#include <QFontDatabase>
#include <QIconEngine>
#include <QPainter>
#include <QProxyStyle>
#include <QStyleOption>
#include <QSvgRenderer>

// A static library's resources are linked only if something names them, which Qt allows only outside a namespace.
static void link_icons() {
    Q_INIT_RESOURCE(icons);
}

namespace bufscope::ui {
namespace {

class SvgIconEngine : public QIconEngine {
public:
    SvgIconEngine(const QString& name, bool tinted) : path_(":/icons/" + name + ".svg"), tinted_(tinted) {
        link_icons();
    }

    QIconEngine* clone() const override { return new SvgIconEngine(*this); }

    QList<QSize> availableSizes(QIcon::Mode /*mode*/, QIcon::State /*state*/) override {
        return {{16, 16}, {32, 32}, {64, 64}, {128, 128}};
    }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
        painter->drawPixmap(rect, pixmap(rect.size() * painter->device()->devicePixelRatioF(), mode, state));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override {
        const QPalette palette = QApplication::palette();
        const QColor colour = mode == QIcon::Selected   ? palette.color(QPalette::HighlightedText)
                              : mode == QIcon::Disabled ? palette.color(QPalette::Disabled, QPalette::Text)
                                                        : blend(palette.text().color(), palette.base().color(), 0.2F);
        QPixmap& image = drawn_[{size.width(), colour.rgba()}];
        if (image.size() != size && !size.isEmpty()) {
            image = QPixmap(size);
            image.fill(Qt::transparent);
            QPainter painter(&image);
            QSvgRenderer(path_).render(&painter);
            if (tinted_) {
                painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
                painter.fillRect(image.rect(), colour);
            }
        }
        return image;
    }

private:
    QString path_;
    bool tinted_;
    std::map<std::pair<int, QRgb>, QPixmap> drawn_;
};

/// Fusion outlines a box in a darker shade of the window, so that an empty one vanishes on a dark palette.
/// So does the edge of a menu.
class OutlinedBoxes : public QProxyStyle {
public:
    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override {
        QProxyStyle::drawPrimitive(element, option, painter, widget);
        if (const QPalette& palette = option->palette;
            (element == PE_IndicatorCheckBox || element == PE_PanelMenu) && Colours(palette).dark) {
            painter->save();
            painter->setPen(
                blend(palette.text().color(), palette.base().color(), element == PE_PanelMenu ? 0.7F : 0.55F));
            painter->setBrush(Qt::NoBrush);
            painter->drawRect(option->rect.adjusted(0, 0, -1, -1));
            painter->restore();
        }
    }
};

QPalette make_palette(const QColor& window, const QColor& base, const QColor& text, const QColor& highlight) {
    QPalette palette(window, window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, blend(text, window, 0.58F));
    }
    palette.setColor(QPalette::Base, base);
    palette.setColor(QPalette::ToolTipBase, base);
    palette.setColor(QPalette::AlternateBase, blend(base, text, 0.035F));
    palette.setColor(QPalette::PlaceholderText, blend(text, base, 0.5F));
    palette.setColor(QPalette::Highlight, highlight);
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Link, Colours(palette).accent);
    return palette;
}

} // namespace

void apply_theme(Theme theme) {
    static const QPalette desktop = QApplication::palette();
    switch (theme) {
    case Theme::system:
        if (QApplication::palette() != desktop) { // A palette that was never set follows the desktop's changes.
            QApplication::setPalette(desktop);
        }
        break;
    case Theme::light:
        QApplication::setPalette(make_palette(QRgb{0xf1f2f4}, Qt::white, QRgb{0x1c2128}, QRgb{0x2f6fc0}));
        break;
    case Theme::dark:
        QApplication::setPalette(make_palette(QRgb{0x2d3138}, QRgb{0x1d2026}, QRgb{0xe2e5ea}, QRgb{0x3569ad}));
        break;
    }
    if (Colours(QApplication::palette()).dark && dynamic_cast<OutlinedBoxes*>(QApplication::style()) == nullptr) {
        QApplication::setStyle(new OutlinedBoxes);
    }
}

Colours::Colours(const QPalette& palette)
    : dark(palette.base().color().lightness() < 128), text(palette.color(QPalette::Active, QPalette::Text)),
      base(palette.color(QPalette::Active, QPalette::Base)), muted(blend(text, base, 0.4F)),
      rule(blend(text, base, 0.86F)), accent(QRgb{dark ? 0x6fb0ffU : 0x1f66bdU}),
      error(QRgb{dark ? 0xff8a80U : 0xb3261eU}), changed(QRgb{dark ? 0x6b5215U : 0xffe3a1U}),
      nan(QRgb{dark ? 0xff6ee6U : 0xd0109fU}), infinity(QRgb{dark ? 0xffa347U : 0xc75a00U}),
      bookmark(QRgb{dark ? 0x5fd38dU : 0x18864bU}) {}

QColor blend(const QColor& from, const QColor& to, float amount) {
    return QColor::fromRgbF(std::lerp(from.redF(), to.redF(), amount), std::lerp(from.greenF(), to.greenF(), amount),
                            std::lerp(from.blueF(), to.blueF(), amount));
}

QFont fixed_font() {
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setStyleHint(QFont::Monospace);
    font.setPointSizeF(QApplication::font().pointSizeF());
    return font;
}

QFont scaled_font(QFont font, double factor, bool bold) {
    font.setPointSizeF(font.pointSizeF() * factor);
    font.setBold(bold);
    return font;
}

QIcon line_icon(const QString& name) {
    return QIcon(new SvgIconEngine(name, true));
}

QIcon application_icon() {
    return QIcon(new SvgIconEngine("bufscope", false));
}

} // namespace bufscope::ui
