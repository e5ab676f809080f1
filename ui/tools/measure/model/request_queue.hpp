#pragma once

#include "session/model/session.hpp"
#include "tools/measure/measurement_model.hpp"

namespace bufscope::ui {

/// Runs requests one after another. A refusal costs only its own request; a cancel or a lost worker ends them all.
class RequestQueue : public QObject {
    Q_OBJECT
public:
    RequestQueue(Session& session, MeasurementModel& model, QObject* parent = nullptr);

    void start(std::vector<BenchRequest> requests);
    /// "transfer on host (1 of 3)". Empty if nothing of this queue is running.
    QString activity() const;

signals:
    void ended(const QStringList& problems, bool cancelled);

private:
    void advance(const std::optional<Failure>& failure);

    Session& session_;
    MeasurementModel& model_;
    std::vector<BenchRequest> requests_;
    std::size_t current_ = 0;
    QStringList problems_;
    std::set<std::string> failed_;
    bool cancelled_ = false;
};

} // namespace bufscope::ui
