#pragma once

#include "common/labels.hpp"
#include "session/model/replay.hpp"

namespace bufscope::ui {

/// Asks before a replay that is slow or loses bytes, says that the buffers are those of an earlier row, and says what
/// a replay could not bring back.
class ReplayBanner : public Notice {
    Q_OBJECT
public:
    explicit ReplayBanner(Session& session, QWidget* parent = nullptr);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void refresh();
    void follow_question();

    Session& session_;
    QStringList caveats_;
    QPointer<QWidget> former_focus_;
    QPushButton* go_;
    QPushButton* stay_;
    QPushButton* latest_;
    QPushButton* dismiss_;
};

} // namespace bufscope::ui
