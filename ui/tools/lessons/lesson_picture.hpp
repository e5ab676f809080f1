#pragma once

#include "lessons/picture.hpp"

#include <QImage>
#include <QWidget>

class QSvgRenderer;

namespace bufscope::ui {

/// A lesson's picture, as wide as the column allows. An SVG that uses `currentColor` follows the theme, and any other
/// picture lies on white.
class LessonPicture : public QWidget {
    Q_OBJECT
public:
    LessonPicture(const lessons::Picture& picture, const QString& description, QWidget* parent = nullptr);

    /// False if the file is damaged.
    bool can_be_drawn() const { return !natural_.isEmpty(); }

    bool hasHeightForWidth() const override { return true; }
    int heightForWidth(int width) const override { return size_within(width).height(); }
    QSize sizeHint() const override { return size_within(width()); }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QSize size_within(int width) const;

    QSvgRenderer* drawing_ = nullptr;
    QImage image_;
    QSize natural_;
    bool themed_ = false;
};

} // namespace bufscope::ui
