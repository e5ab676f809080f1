#pragma once

#include <QLabel>

class QHBoxLayout;
class QPushButton;

namespace bufscope::ui {

/// A label that never takes its text for markup.
QLabel* plain_label(const QString& text = {}, QWidget* parent = nullptr);

/// One line of secondary text, cut to the room that it is given.
class Caption : public QLabel {
public:
    explicit Caption(const QString& text = {}, QWidget* parent = nullptr);
    QSize minimumSizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;
};

/// A message in place, with buttons for the ways out. Hidden while it has nothing to say.
class Notice : public QWidget {
public:
    enum class Tone { information, error };

    explicit Notice(QWidget* parent = nullptr);

    void inform(const QString& text) { present(Tone::information, text); }
    void complain(const QString& text) { present(Tone::error, text); }
    void clear() { present(Tone::information, {}); }
    QPushButton* add_button(const QString& text);

    QString text() const { return label_->text(); }
    bool is_error() const { return tone_ == Tone::error; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void present(Tone tone, const QString& text);

    Tone tone_ = Tone::information;
    QLabel* label_;
    QHBoxLayout* layout_;
};

} // namespace bufscope::ui
