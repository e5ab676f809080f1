#include "session/log/paced_log_model.hpp"

#include "session/model/throttle.hpp"

namespace bufscope::ui {

PacedLogModel::PacedLogModel(const BufferSource& source, QObject* parent)
    : QAbstractTableModel(parent), log_(source.log()), soon_(new Throttle(this, 40, [this] { catch_up(); })),
      rows_(log_.rowCount()) {
    connect(&log_, &LogModel::rowsInserted, soon_, &Throttle::request);
    connect(&log_, &LogModel::dataChanged, this, [this](const QModelIndex& first, const QModelIndex& last) {
        if (first.row() < rows_) {
            const auto [from, to] = changed_.value_or(std::pair(first.row(), 0));
            changed_ = {std::min(from, first.row()), std::max(to, std::min(last.row(), rows_ - 1))};
            soon_->request();
        }
    });
    connect(&source, &BufferSource::activity_changed, this, [this, &source] {
        if (!source.busy()) {
            catch_up();
        }
    });
}

void PacedLogModel::catch_up() {
    soon_->stop();
    if (const auto changed = std::exchange(changed_, std::nullopt)) {
        emit dataChanged(index(changed->first, 0), index(changed->second, columnCount() - 1));
    }
    if (rows_ < log_.rowCount()) {
        beginInsertRows({}, rows_, log_.rowCount() - 1);
        rows_ = log_.rowCount();
        endInsertRows();
    }
}

QVariant PacedLogModel::data(const QModelIndex& index, int role) const {
    return log_.data(log_.index(index.row(), index.column()), role);
}

QVariant PacedLogModel::headerData(int section, Qt::Orientation orientation, int role) const {
    return log_.headerData(section, orientation, role);
}

} // namespace bufscope::ui
