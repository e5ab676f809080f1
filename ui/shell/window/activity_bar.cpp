#include "shell/window/activity_bar.hpp"

#include "common/labels.hpp"
#include "session/model/strings.hpp"
#include "session/model/throttle.hpp"

#include <QHBoxLayout>
#include <QProgressBar>
#include <QTimer>
#include <QToolButton>

namespace bufscope::ui {

ActivityBar::ActivityBar(Session& session, QWidget* parent) : QStatusBar(parent) {
    static constexpr int steps = 1000;
    auto* work = new QWidget;
    auto* activity = new Caption;
    activity->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    auto* progress = new QProgressBar;
    progress->setAccessibleName("Progress");
    progress->setFixedSize(160, 10);
    progress->setTextVisible(false);
    auto* cancel = new QToolButton;
    cancel->setText("Cancel (Esc)");
    cancel->setAutoRaise(true);
    auto* layout = new QHBoxLayout(work);
    layout->setContentsMargins(0, 0, 8, 0);
    layout->addWidget(activity);
    layout->addWidget(progress);
    layout->addWidget(cancel);
    auto* device = new Caption;
    device->setAccessibleName("Device in use");
    device->setContentsMargins(0, 0, 6, 0);
    // The bar keeps its height when work starts, so that nothing above it moves.
    device->setMinimumHeight(cancel->sizeHint().height());
    addPermanentWidget(work);
    addPermanentWidget(device);
    setSizeGripEnabled(false);
    work->hide();

    // Most commands end before anyone could read about them.
    auto* patience = new QTimer(this);
    patience->setSingleShot(true);
    patience->setInterval(200);
    connect(patience, &QTimer::timeout, work, &QWidget::show);
    // New text lays out and paints the whole window, which takes far longer than most commands do.
    auto* caption = new Throttle(this, 150, [&session, activity] { activity->setText(session.activity().left(60)); });
    connect(&session, &Session::activity_changed, this, [&session, work, caption, progress, patience] {
        caption->request();
        if (!session.busy()) {
            patience->stop();
            work->hide();
        } else if (work->isHidden() && !patience->isActive()) {
            progress->setRange(0, 0);
            patience->start();
        }
    });
    connect(&session, &Session::progressed, this, [progress](double fraction) {
        progress->setRange(0, steps);
        progress->setValue(static_cast<int>(fraction * steps));
    });
    connect(cancel, &QToolButton::clicked, &session, &Session::cancel);
    const auto name_device = [&session, device] {
        const DeviceInfo* used = session.ready() ? session.device(session.inventory().current_device) : nullptr;
        device->setText(used != nullptr       ? to_qt(used->id + " · " + used->name)
                        : session.replaying() ? "Replaying…"
                        : session.state() == Session::State::starting
                            ? (session.settings().remote ? "Connecting…" : "Starting…")
                            : "No worker");
    };
    connect(&session, &Session::state_changed, this, name_device);
    connect(&session, &Session::inventory_changed, this, name_device);
}

} // namespace bufscope::ui
