#include "tools/measure/measurement_model.hpp"

#include "session/model/throttle.hpp"

#include <algorithm>

namespace bufscope::ui {
namespace {

constexpr const char* measured_run_name = "This run";

} // namespace

MeasurementModel::MeasurementModel(QObject* parent)
    : QObject(parent), runs_{{.name = measured_run_name}},
      announce_(new Throttle(this, 200, [this] { emit changed(); })) {}

void MeasurementModel::expect(const std::vector<BenchRequest>& requests, const Catalog& catalog) {
    for (const BenchRequest& request : requests) {
        runs_.front().machine.describe(catalog, request.device, experiment_named(request.experiment));
        stale_.insert(request.experiment);
    }
}

bool MeasurementModel::would_lose_points(const std::vector<BenchRequest>& requests) const {
    return unsaved(measured_run_name) && std::ranges::any_of(requests, [this](const BenchRequest& request) {
               return std::ranges::count(measured().results, request.experiment, &Measurement::experiment) != 0;
           });
}

void MeasurementModel::append(const Measurement& point) {
    if (ignoring_) {
        return;
    }
    report::Run& run = runs_.front();
    if (stale_.erase(point.experiment) > 0) {
        std::erase_if(run.results, [&](const Measurement& old) { return old.experiment == point.experiment; });
        emit replaced();
    }
    run.results.push_back(point);
    unfinished_.insert(point.experiment);
    unsaved_.insert(run.name);
    run.complete = false;
    announce_->request();
}

void MeasurementModel::finish(const std::string& experiment) {
    unfinished_.erase(experiment);
    runs_.front().complete = unfinished_.empty();
}

void MeasurementModel::add(report::Run run) {
    const std::string wanted = run.name;
    for (int number = 2;; ++number) {
        const auto namesake = std::ranges::find(runs_, run.name, &report::Run::name);
        if (namesake == runs_.end()) {
            runs_.push_back(std::move(run));
            break;
        }
        if (std::ranges::equal(namesake->results, run.results, {}, &Measurement::samples_ns,
                               &Measurement::samples_ns)) {
            break;
        }
        run.name = wanted + " (" + std::to_string(number) + ")";
    }
    emit changed();
}

void MeasurementModel::keep() {
    report::Run run = std::exchange(runs_.front(), {.name = measured_run_name});
    if (run.results.empty()) {
        return;
    }
    run.name = "Run " + std::to_string(++kept_);
    unfinished_.clear();
    if (unsaved_.erase(measured_run_name) > 0) {
        unsaved_.insert(run.name);
    }
    add(std::move(run));
}

void MeasurementModel::remove(const std::string& name) {
    if (name == measured_run_name) {
        return;
    }
    std::erase_if(runs_, [&](const report::Run& run) { return run.name == name; });
    unsaved_.erase(name);
    emit replaced();
    emit changed();
}

std::vector<report::Run> MeasurementModel::runs() const {
    return {runs_.begin() + (measured().results.empty() ? 1 : 0), runs_.end()};
}

std::vector<std::string> MeasurementModel::experiments() const {
    std::set<std::string> present;
    for (const report::Run& run : runs_) {
        for (const Measurement& point : run.results) {
            present.insert(point.experiment);
        }
    }
    std::vector<std::string> names;
    for (const Experiment& experiment : bufscope::experiments()) {
        if (present.erase(std::string(experiment.name)) > 0) {
            names.emplace_back(experiment.name);
        }
    }
    names.insert(names.end(), present.begin(), present.end());
    return names;
}

std::vector<report::Section> MeasurementModel::sections(const std::string& experiment) const {
    std::vector<report::Section> all = report::sections_of(runs_);
    std::erase_if(all, [&](const report::Section& section) { return section.experiment != experiment; });
    return all;
}

} // namespace bufscope::ui
