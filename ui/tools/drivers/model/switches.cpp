#include "tools/drivers/model/switches.hpp"

#include "session/model/strings.hpp"

#include <QSettings>

#include <algorithm>

namespace bufscope::ui {
namespace {

constexpr const char* disabled_drivers_key = "drivers/disabled";

} // namespace

void add_remembered_switches(WorkerSettings& settings) {
    for (const QString& name : QSettings().value(disabled_drivers_key).toStringList()) {
        settings.disabled_drivers.push_back(name.toStdString());
    }
}

bool is_switched_on(const WorkerSettings& settings, const Driver& driver) {
    WorkerSettings all = settings;
    add_remembered_switches(all);
    return std::ranges::none_of(all.disabled_drivers, [&](const auto& word) { return driver.answers_to(word); });
}

WorkerSettings switch_driver(WorkerSettings settings, const Driver& driver, bool on) {
    QStringList remembered = QSettings().value(disabled_drivers_key).toStringList();
    remembered.removeIf([&](const QString& word) { return driver.answers_to(word.toStdString()); });
    if (!on) {
        remembered.push_back(to_qt(driver.name));
    }
    QSettings().setValue(disabled_drivers_key, remembered);

    // One word, such as "opencl", may stand for several drivers, and the others stay as they are.
    std::vector<std::string> disabled = settings.disabled_drivers;
    const std::vector<Driver> known = known_drivers(settings);
    std::erase_if(disabled, [&](const std::string& word) { // The rest are another machine's.
        return std::ranges::any_of(known, [&](const Driver& other) { return other.answers_to(word); });
    });
    for (const Driver& other : known) {
        if (other.name == driver.name ? !on : !is_switched_on(settings, other)) {
            disabled.push_back(other.name);
        }
    }
    settings.disabled_drivers = std::move(disabled);
    return settings;
}

} // namespace bufscope::ui
