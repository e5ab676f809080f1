#pragma once

#include "check/check.hpp"
#include "session/model/session.hpp"

#include <QObject>

#include <thread>

namespace bufscope::ui {

/// The latest check of one device.
struct DeviceCheck {
    enum class State { unchecked, waiting, running, ended, failed };

    State state = State::unchecked;
    /// While it runs, only the device, the request, the tallies and the findings are set.
    check::Outcome outcome = {};
    QString activity = {};
    double fraction = 0;
    QString failure = {};
    bool saved = false;

    /// A check that found nothing is no loss.
    bool unsaved() const { return !saved && !outcome.findings.empty(); }
    const check::Tally* tally(check::Area area) const;
    /// One line on how it stands.
    QString summary() const;
};

/// Checks devices one after another, on a thread and in workers of its own.
class CheckRuns : public QObject {
    Q_OBJECT
public:
    using QObject::QObject;

    /// A device keeps its results as long as it keeps its id, which their scripts name.
    void list_devices(const Catalog& catalog, const std::string& machine);
    /// Does nothing while it is running. It keeps the suspension until its workers have gone.
    void start(WorkerSettings settings, const Discovery& discovery, const check::Request& request,
               const std::vector<std::string>& device_ids, Session::Suspension suspension = nullptr);
    /// What was found stays. It does not wait.
    void cancel();

    bool running() const { return running_; }
    bool unsaved() const;
    /// Of those that have ended.
    void mark_saved();
    const std::vector<DeviceCheck>& devices() const { return devices_; }

signals:
    void devices_changed();
    void progressed();
    void findings_changed();

private:
    void check_device(const WorkerSettings& settings, const Discovery& discovery, const check::Request& request,
                      const std::stop_token& stop);
    /// From the checking thread.
    void post(const std::string& id, bool with_findings, std::function<void(DeviceCheck&)> change);

    std::vector<DeviceCheck> devices_;
    std::string machine_;
    bool running_ = false;
    Session::Suspension suspension_;
    std::jthread thread_; ///< Last, so that it ends before the rest goes.
};

} // namespace bufscope::ui
