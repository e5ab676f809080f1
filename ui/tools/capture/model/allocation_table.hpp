#pragma once

#include "profile/allocation_list.hpp"

#include <QAbstractTableModel>

namespace bufscope::ui {

/// The allocations that a query lists. Its columns are `profile::Column`'s.
class AllocationTable : public QAbstractTableModel {
public:
    AllocationTable(const profile::Profile& profile, QObject* parent);

    /// Does nothing if neither the query nor the profile has changed.
    void ask(const profile::AllocationQuery& query);
    const profile::AllocationList& list() const { return list_; }
    /// -1 if it is not listed.
    int row_of(capture::Id memory) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    QString text_of(capture::Id memory, profile::Column column) const;

    const profile::Profile& profile_;
    profile::AllocationQuery query_;
    std::uint64_t calls_ = 0;
    profile::AllocationList list_;
};

} // namespace bufscope::ui
