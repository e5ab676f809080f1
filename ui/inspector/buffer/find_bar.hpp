#pragma once

#include "inspector/buffer/hunt_bar.hpp"

class QComboBox;
class QLineEdit;

namespace bufscope::ui {

class FindBar : public HuntBar {
    Q_OBJECT
public:
    explicit FindBar(Inspection& inspection);

    /// As in "0..1".
    void find_range(const QString& range);

private:
    enum Mode { values, range, nan, infinity, bytes };

    void step(bool forward) override;
    void stop() override;
    QString tally_text() const override;
    void follow_mode();
    void take_answer();
    /// Throws `syntax`.
    AskMatches question() const;

    QComboBox* mode_;
    QLineEdit* text_;
    QString searched_;                 ///< The mode, type and text of the search whose hits are counted.
    std::optional<bool> then_forward_; ///< The step that waits for that count.
};

} // namespace bufscope::ui
