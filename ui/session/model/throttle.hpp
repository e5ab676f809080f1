#pragma once

#include <QTimer>

namespace bufscope::ui {

/// Runs an action soon after it is asked for, once for any number of requests in between.
/// A script changes things faster than they can be drawn or read.
class Throttle : public QTimer {
public:
    template <class Owner, class Action>
    Throttle(Owner* owner, int milliseconds, Action action) : QTimer(owner) {
        setSingleShot(true);
        setInterval(milliseconds);
        connect(this, &QTimer::timeout, owner, std::move(action));
    }

    void request() {
        if (!isActive()) {
            start();
        }
    }
};

} // namespace bufscope::ui
