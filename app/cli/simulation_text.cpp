#include "simulation_text.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bufscope::cli {

report::Json simulation_json(const Simulation& simulation) {
    report::Json accesses = report::Json::array(), errors = report::Json::array();
    for (const Simulation::Access& access : simulation.accesses) {
        const Simulation::Memory& memory = simulation.memories[access.memory];
        const AccessVerdict verdict = verdict_of(simulation, access);
        accesses.push_back({{"file", access.file},
                            {"line", access.line},
                            {"column", access.column},
                            {"space", to_string(memory.space)},
                            {"kind", to_string(access.kind)},
                            {"buffer", memory.name},
                            {"parameter", memory.parameter},
                            {"width_bytes", access.width_bytes},
                            {"requests", access.requests},
                            {"transactions", access.transactions},
                            {"ideal_transactions", access.ideal_transactions},
                            {"efficiency", verdict.efficiency},
                            {"verdict", verdict.text}});
    }
    for (const Simulation::Error& error : simulation.errors) {
        errors.push_back({{"kind", to_string(error.kind)},
                          {"file", error.file},
                          {"line", error.line},
                          {"item", error.item},
                          {"count", error.count},
                          {"message", error.message}});
        if (error.kind == Simulation::Error::Kind::race) {
            errors.back()["other_line"] = error.other_line;
        }
    }
    return {{"warp", simulation.warp},         {"sampled", simulation.sampled()},
            {"groups", simulation.groups},     {"simulated_groups", simulation.simulated_groups},
            {"accesses", std::move(accesses)}, {"errors", std::move(errors)}};
}

void print_simulation(const Simulation& simulation) {
    std::vector<std::array<std::string, 6>> rows{{"Line", "Access", "Memory", "Requests", "Transactions", ""}};
    for (const Simulation::Access& access : simulation.accesses) {
        const Simulation::Memory& memory = simulation.memories[access.memory];
        rows.push_back({fmt::format("{}{}{}", printable(access.file), access.file.empty() ? "" : ":", access.line),
                        fmt::format("{} {}", to_string(access.kind), printable(memory.name)),
                        std::string(to_string(memory.space)), with_commas(access.requests),
                        with_commas(access.transactions), verdict_of(simulation, access).text});
    }
    const auto width = [&](std::size_t column) {
        return std::ranges::max(rows, {}, [&](const auto& row) { return row[column].size(); })[column].size();
    };
    const std::array widths{width(0), width(1), width(2), width(3), width(4)};
    for (const auto& row : rows) {
        fmt::print("      {:>{}}  {:<{}}  {:<{}}  {:>{}}  {:>{}}{}{}\n", row[0], widths[0], row[1], widths[1], row[2],
                   widths[2], row[3], widths[3], row[4], widths[4], row[5].empty() ? "" : "  ", row[5]);
    }
    for (const Simulation::Error& error : simulation.errors) {
        fmt::print("      {}\n", printable(error_text(error)));
    }
}

} // namespace bufscope::cli
