#pragma once

#include "log/log.hpp"

#include <QString>

#include <span>

namespace bufscope::ui {

/// What `launch repeat=` measured, in words.
struct LaunchFigures {
    explicit LaunchFigures(const LaunchTimes& times);

    QString median, spread;
    QString rate;   ///< Empty if the kernel has no buffers, or took no time that the clock could see.
    QString method; ///< "20 runs by the device's clock"
};

/// One timed launch, beside others.
struct LaunchBar {
    int row = 0;
    QString name, figures, details;
    double median = 0, fastest = 0, slowest = 0; ///< As shares of the largest median, and at most 1.
};

/// In the order of `rows`, which must all have times.
std::vector<LaunchBar> launch_bars(const Log& log, std::span<const int> rows);

} // namespace bufscope::ui
