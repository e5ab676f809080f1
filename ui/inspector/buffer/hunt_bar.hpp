#pragma once

#include "inspector/buffer/model/inspection.hpp"

#include <QWidget>

class QHBoxLayout;

namespace bufscope::ui {

class Caption;

/// A bar that counts something in the buffer, and steps from one to the next. Esc closes it.
class HuntBar : public QWidget {
    Q_OBJECT
public:
    void open();
    /// Forwards and backwards. They open the bar if it has nothing to step through.
    const std::array<QAction*, 2>& steps() const { return steps_; }
    QString status() const;

signals:
    /// The view should have the focus again.
    void finished();

protected:
    /// `noun` names what is counted, and `key` steps to the next.
    HuntBar(Inspection& inspection, LiveQuery& tally, const QString& noun, const QString& key);

    /// Adds the count and the buttons, after a bar's own controls.
    void finish_layout();
    virtual void step(bool forward) = 0;
    virtual void stop() = 0;
    /// Empty until there is an answer.
    virtual QString tally_text() const = 0;
    void follow_tally();
    void keyPressEvent(QKeyEvent* event) override;

    Inspection& inspection_;
    QHBoxLayout* layout_;

private:
    void dismiss();

    LiveQuery& tally_;
    QString noun_;
    Caption* status_;
    std::array<QAction*, 2> steps_{};
};

} // namespace bufscope::ui
