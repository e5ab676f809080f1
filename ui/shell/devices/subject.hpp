#pragma once

#include <QString>

namespace bufscope::ui {

/// Something in the device tree.
struct Subject {
    enum class What { group, device, problem, buffer, queue, event, gate, kernel };

    What what = What::group;
    QString name; ///< A device's id, or a problem's position in the catalog.

    friend bool operator==(const Subject&, const Subject&) = default;
};

} // namespace bufscope::ui
