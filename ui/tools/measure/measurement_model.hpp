#pragma once

#include "report/run.hpp"

#include <QObject>

#include <set>

namespace bufscope::ui {

class Throttle;

/// The runs that the window shows: what was measured in it, then those that were kept or opened.
class MeasurementModel : public QObject {
    Q_OBJECT
public:
    explicit MeasurementModel(QObject* parent = nullptr);

    /// An experiment's earlier points stay until its first new one arrives, so a refused request loses nothing.
    void expect(const std::vector<BenchRequest>& requests, const Catalog& catalog);
    void append(const Measurement& point);
    /// While set, the session's points are a lesson's, and are not appended.
    void ignore_points(bool ignoring) { ignoring_ = ignoring; }
    bool ignores_points() const { return ignoring_; }
    /// Says that all of the experiment's points have arrived.
    void finish(const std::string& experiment);

    /// Gives the run a name that no other has. The same run is added only once.
    void add(report::Run run);
    /// Sets the measured run aside, so that the next is drawn over it and describes its own machine.
    void keep();
    void remove(const std::string& name);

    /// Whether a run that was measured here has points that are in no report.
    bool unsaved() const { return !unsaved_.empty(); }
    bool unsaved(const std::string& name) const { return unsaved_.contains(name); }
    /// Whether these would replace points of this run that are in no file.
    bool would_lose_points(const std::vector<BenchRequest>& requests) const;
    void mark_saved(const std::string& name) { unsaved_.erase(name); }

    /// Those that have points.
    std::vector<report::Run> runs() const;
    const report::Run& measured() const { return runs_.front(); }
    std::span<const report::Run> others() const { return std::span(runs_).subspan(1); }
    /// Those that have points, in the catalog's order.
    std::vector<std::string> experiments() const;
    std::vector<report::Section> sections(const std::string& experiment) const;

signals:
    /// A burst of points is announced once.
    void changed();
    /// Some points have gone.
    void replaced();

private:
    std::vector<report::Run> runs_;
    std::set<std::string> stale_, unfinished_;
    std::set<std::string> unsaved_; ///< Names of runs.
    int kept_ = 0;
    bool ignoring_ = false;
    Throttle* announce_;
};

} // namespace bufscope::ui
