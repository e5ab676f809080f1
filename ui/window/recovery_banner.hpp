#pragma once

#include "common/labels.hpp"
#include "session/sequence.hpp"

namespace bufscope::ui {

/// Says that the worker was lost and during what, and brings it back with the log replayed.
class RecoveryBanner : public Notice {
    Q_OBJECT
public:
    explicit RecoveryBanner(Session& session, QWidget* parent = nullptr);

signals:
    void replaying(bool active);
    void empty_restart_requested();

private:
    void follow_state();
    void replay();
    void report_replay(const std::optional<Failure>& failure);
    void offer(bool with_replay, bool with_restart, bool with_dismiss);

    Session& session_;
    Sequence sequence_;
    QPushButton* replay_;
    QPushButton* restart_;
    QPushButton* dismiss_;
    bool replay_wanted_ = false;
};

} // namespace bufscope::ui
