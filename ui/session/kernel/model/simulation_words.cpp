#include "session/kernel/model/simulation_words.hpp"

#include "session/model/strings.hpp"

#include <numeric>
#include <ranges>

namespace bufscope::ui {
namespace {

QString brief_verdict(const Simulation& simulation, const Simulation::Access& access) {
    const bool ideal = access.transactions == access.ideal_transactions;
    const auto per = [&](std::uint64_t count) {
        return QString::number(static_cast<double>(access.transactions) / static_cast<double>(count), 'g', 3);
    };
    switch (simulation.space_of(access)) {
    case Simulation::Space::global:
        return QString::number(100 * verdict_of(simulation, access).efficiency, 'g', 3) + "% used";
    case Simulation::Space::local:
        return ideal ? "no conflict" : per(access.ideal_transactions) + "-way conflict";
    default:
        return ideal ? "broadcast" : per(access.requests) + " addresses";
    }
}

} // namespace

QString grade_mark(AccessVerdict::Grade grade) {
    return std::array{"✓", "▲", "✗"}.at(static_cast<std::size_t>(grade));
}

QString memory_name(const Simulation::Memory& memory) {
    return shortened(memory.parameter.empty() ? memory.name : memory.parameter, 40);
}

std::uint64_t memory_elements(const Simulation::Memory& memory) {
    return std::accumulate(memory.shape.begin(), memory.shape.end(), std::uint64_t{1}, std::multiplies());
}

QString element_name(const Simulation::Memory& memory, std::int64_t element) {
    auto rest = static_cast<std::uint64_t>(element);
    if (element < 0 || rest >= memory_elements(memory)) {
        return memory_name(memory) + '[' + QString::number(element) + ']';
    }
    QStringList indexes;
    for (const std::uint64_t extent : std::views::reverse(memory.shape)) {
        indexes.push_front(QString::number(rest % extent));
        rest /= extent;
    }
    return memory_name(memory) + (indexes.isEmpty() ? "" : '[' + indexes.join(", ") + ']');
}

std::int64_t element_at(const Simulation::Memory& memory, std::int64_t offset_bytes) {
    return floor_quotient(offset_bytes, static_cast<std::int64_t>(memory.type.bytes()));
}

QString access_title(const Simulation& simulation, const Simulation::Access& access) {
    const QString place = access.file.empty() ? "Line " : shortened(access.file, 40) + ", line ";
    const char* action = std::array{"load from ", "store to ", "atomic on "}.at(static_cast<std::size_t>(access.kind));
    return place + QString::number(access.line) + ": " + action + memory_name(simulation.memories[access.memory]);
}

QString index_name(const Simulation& simulation, const Simulation::Index& index) {
    const std::size_t dimensions = simulation.global[2] > 1 ? 3 : simulation.global[1] > 1 ? 2 : 1;
    QStringList parts;
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
        parts.push_back(QString::number(index.at(axis)));
    }
    return dimensions == 1 ? parts[0] : '(' + parts.join(", ") + ')';
}

Simulation::Index index_in(const Simulation::Index& sizes, std::uint64_t flat) {
    return {flat % sizes[0], flat / sizes[0] % sizes[1], flat / sizes[0] / sizes[1]};
}

std::int64_t floor_quotient(std::int64_t value, std::int64_t divisor) {
    return value / divisor - (value % divisor < 0 ? 1 : 0);
}

std::vector<MarginNote> margin_notes(const Simulation& simulation, const LineMap& lines) {
    std::vector<MarginNote> notes;
    for (const Simulation::Error& error : simulation.errors) {

        const QString kind = to_qt(to_string(error.kind));
        const QString with_thread = kind + ", thread " + index_name(simulation, error.item);
        notes.push_back(
            {.line = lines.row_of(error.file, error.line),
             .wordings = {kind + ": " + to_qt(error.message), with_thread, with_thread, with_thread, kind}});
        if (error.other_line != 0 && error.other_line != error.line) {
            const QString other = kind + QString(" with line %1").arg(error.line);
            notes.push_back(
                {.line = lines.row_of(error.file, error.other_line), .wordings = {other, other, other, other, kind}});
        }
    }
    for (std::size_t index = 0; index < simulation.accesses.size(); ++index) {
        const Simulation::Access& access = simulation.accesses[index];
        if (const int row = lines.row_of(access.file, access.line); row != 0) {
            const AccessVerdict verdict = verdict_of(simulation, access);
            const QString name = memory_name(simulation.memories[access.memory]);
            const QString full = name + ": " + to_qt(verdict.text), brief = brief_verdict(simulation, access);
            notes.push_back({row,
                             verdict.grade,
                             {to_qt(to_string(access.kind)) + ' ' + full, full, name + ": " + brief, name, name},
                             index});
        }
    }
    std::erase_if(notes, [](const MarginNote& note) { return note.line == 0; });
    return notes;
}

} // namespace bufscope::ui
