#pragma once

#include "common/labels.hpp"
#include "session/model/session.hpp"

namespace bufscope::ui {

/// Says that the worker was lost and during what, and brings it back with the log replayed.
class RecoveryBanner : public Notice {
    Q_OBJECT
public:
    explicit RecoveryBanner(Session& session, QWidget* parent = nullptr);

signals:
    void empty_restart_requested();

private:
    void follow_state();
    void report_replay();
    void offer(const QList<QPushButton*>& buttons);

    Session& session_;
    QPushButton* replay_;
    QPushButton* restart_;
    QPushButton* calls_;
    QPushButton* dismiss_;
};

} // namespace bufscope::ui
