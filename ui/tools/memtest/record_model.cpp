#include "tools/memtest/record_model.hpp"

#include "report/memtest.hpp"
#include "session/model/strings.hpp"

#include <array>

namespace bufscope::ui {
namespace {

constexpr std::array record_titles{"Address", "Bits", "Expected", "Actual", "Second read", "Test", "Pass"};

} // namespace

void RecordModel::set_filter(RecordFilter filter) {
    beginResetModel();
    filter_ = std::move(filter);
    rows_.clear();
    seen_ = 0;
    endResetModel();
}

void RecordModel::follow(const std::vector<MemtestRecord>& records) {
    std::vector<MemtestRecord> added;
    for (; seen_ < records.size(); ++seen_) {
        const MemtestRecord& record = records[seen_];
        if (record.address >= filter_.first && record.address < filter_.end &&
            ((record.expected ^ record.actual) & filter_.bits) != 0) {
            added.push_back(record);
        }
    }
    if (!added.empty()) {
        beginInsertRows({}, rowCount(), rowCount() + static_cast<int>(added.size()) - 1);
        rows_.insert(rows_.end(), added.begin(), added.end());
        endInsertRows();
    }
}

int RecordModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

int RecordModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(record_titles.size());
}

QVariant RecordModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid() || role != Qt::DisplayRole) {
        return {};
    }
    const MemtestRecord& record = rows_.at(index.row());
    const std::array<QString, record_titles.size()> cells{"0x" + QString::number(record.address, 16),
                                                          to_qt(report::bit_list(record.expected ^ record.actual)),
                                                          to_qt(report::word_text(record.expected)),
                                                          to_qt(report::word_text(record.actual)),
                                                          to_qt(report::word_text(record.second_read)),
                                                          to_qt(record.test),
                                                          QString::number(record.pass)};
    return cells.at(index.column());
}

QVariant RecordModel::headerData(int section, Qt::Orientation orientation, int role) const {
    return orientation == Qt::Horizontal && role == Qt::DisplayRole ? QString(record_titles.at(section)) : QVariant();
}

} // namespace bufscope::ui
