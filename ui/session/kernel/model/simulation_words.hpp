// How the editor and its pictures name the parts of a simulation.
#pragma once

#include "core/simulation.hpp"
#include "session/kernel/model/source_syntax.hpp"

#include <QStringList>

namespace bufscope::ui {

/// "✓", "▲" or "✗", so that colour is not the only signal.
QString grade_mark(AccessVerdict::Grade grade);
/// As the kernel's source calls it.
QString memory_name(const Simulation::Memory& memory);
std::uint64_t memory_elements(const Simulation::Memory& memory);
/// "tile[3, 17]". An element outside the memory keeps its flat index.
QString element_name(const Simulation::Memory& memory, std::int64_t element);
/// Of the element that holds this byte.
std::int64_t element_at(const Simulation::Memory& memory, std::int64_t offset_bytes);
/// "Line 7: load from in"
QString access_title(const Simulation& simulation, const Simulation::Access& access);
/// "5" or "(5, 2)", with as many dimensions as the grid has.
QString index_name(const Simulation& simulation, const Simulation::Index& index);
/// With x changing fastest.
Simulation::Index index_in(const Simulation::Index& sizes, std::uint64_t flat);
/// Rounds towards minus infinity, since an offset may be negative.
std::int64_t floor_quotient(std::int64_t value, std::int64_t divisor);

/// What the editor's margin says about an access or an error.
struct MarginNote {
    int line = 0;
    AccessVerdict::Grade grade = AccessVerdict::Grade::poor;
    QStringList wordings; ///< From the fullest to the shortest, without the grade's mark.
    std::optional<std::size_t> access = {};
};

/// Errors come first. What lies in a file that the editor does not show has no note.
std::vector<MarginNote> margin_notes(const Simulation& simulation, const LineMap& lines);

} // namespace bufscope::ui
