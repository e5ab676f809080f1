#include "tools/capture/model/allocation_table.hpp"

#include "core/text.hpp"
#include "profile/words.hpp"
#include "session/model/strings.hpp"
#include "tools/capture/model/capture_text.hpp"

namespace bufscope::ui {
namespace {

constexpr std::array allocation_titles{"Name",     "Kind",  "Size",         "Tensor",  "Call site",
                                       "Operator", "Layer", "Allocated at", "Lifetime"};

QVariant alignment_of(profile::Column column) {
    const bool number = column == profile::Column::bytes || column >= profile::Column::start;
    return static_cast<int>(Qt::AlignVCenter | (number ? Qt::AlignRight : Qt::AlignLeft));
}

} // namespace

AllocationTable::AllocationTable(const profile::Profile& profile, QObject* parent)
    : QAbstractTableModel(parent), profile_(profile) {}

void AllocationTable::ask(const profile::AllocationQuery& query) {
    const bool grown = std::exchange(calls_, profile_.call_count()) != profile_.call_count();
    if (query.process >= profile_.processes().size() || (query == query_ && !grown)) {
        return;
    }
    profile::AllocationList list = list_allocations(profile_, query);
    const bool same = list.rows == list_.rows && query.process == query_.process;
    if (!same) {
        beginResetModel();
    }
    query_ = query;
    list_ = std::move(list);
    if (!same) {
        endResetModel();
    } else if (rowCount() > 0) {
        emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
    }
}

int AllocationTable::row_of(capture::Id memory) const {
    const auto found = std::ranges::find(list_.rows, memory);
    return found != list_.rows.end() ? static_cast<int>(found - list_.rows.begin()) : -1;
}

int AllocationTable::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(list_.rows.size());
}

int AllocationTable::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(allocation_titles.size());
}

QString AllocationTable::text_of(capture::Id memory, profile::Column column) const {
    const profile::Process& process = profile_.processes()[query_.process];
    const profile::Allocation& allocation = process.memory[memory];
    const profile::StackTable& stacks = profile_.stacks();
    switch (column) {
    case profile::Column::name:
        return to_qt(profile::memory_name(memory));
    case profile::Column::kind:
        return to_qt(profile::kind_text(allocation));
    case profile::Column::bytes:
        return bytes_text(allocation.bytes);
    case profile::Column::tensor:
        return program_text(profile::tensor_text(process, allocation.tensor));
    case profile::Column::place:
        return program_text(stacks.text(stacks[allocation.stack].place));
    case profile::Column::operation:
        return program_text(stacks.text(stacks[allocation.stack].operation));
    case profile::Column::layer:
        return program_text(stacks.text(stacks[allocation.stack].layer));
    case profile::Column::start:
        return moment_text(profile_, process.calls[allocation.made].end());
    case profile::Column::lifetime:
        break;
    }
    return allocation.released == profile::none
               ? "not released"
               : to_qt(format_duration(static_cast<double>(process.lifetime_ns(allocation))));
}

QVariant AllocationTable::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const auto column = static_cast<profile::Column>(index.column());
    const capture::Id memory = list_.rows.at(static_cast<std::size_t>(index.row()));
    if (role == Qt::ToolTipRole) {
        const std::uint64_t bytes = profile_.processes()[query_.process].memory[memory].bytes;
        return plain_tooltip(column == profile::Column::bytes ? grouped(bytes) + " bytes" : text_of(memory, column));
    }
    return role == Qt::DisplayRole         ? text_of(memory, column)
           : role == Qt::TextAlignmentRole ? alignment_of(column)
                                           : QVariant();
}

QVariant AllocationTable::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) {
        return {};
    }
    return role == Qt::DisplayRole         ? allocation_titles.at(static_cast<std::size_t>(section))
           : role == Qt::TextAlignmentRole ? alignment_of(static_cast<profile::Column>(section))
                                           : QVariant();
}

} // namespace bufscope::ui
