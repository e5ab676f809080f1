// Where the parts of one warp's request lie in its picture.
#pragma once

#include "core/simulation.hpp"

#include <QRectF>
#include <QString>

namespace bufscope::ui {

struct WarpLayout {
    struct Thread {
        QRectF box;
        bool active = false;
        bool conflicts = false; ///< It shares a bank, or the constant cache, with a thread that wants other bytes.
        QPointF target = {};    ///< Where its line ends.
        QRectF bytes = {};      ///< What it asked for, in a sector, a pass or an address.
        QString text = {};
    };
    /// A part of the row that the threads are joined to.
    struct Block {
        /// `skipped` is a sector between those that move, and `fold` stands for many of them.
        enum class Sort { sector, skipped, fold, bank, address };

        Sort sort = Sort::sector;
        QRectF box;
        QString label = {}, text = {};
        bool used = true, conflicts = false;
        std::vector<QRectF> wasted = {};
    };
    /// What one bank gives in one pass.
    struct Word {
        QRectF box;
        int bank = 0, pass = 0;
        bool conflicts = false;
        std::vector<int> lanes = {};
    };

    std::vector<Thread> threads;
    std::vector<Block> blocks;
    std::vector<Word> words;
    QRectF stack; ///< Under the banks, with a row for each pass.
    int passes = 0;
    std::uint64_t used_bytes = 0, folded_bytes = 0; ///< The latter is of each fold, or 0 if they differ.
    AccessVerdict::Grade grade = AccessVerdict::Grade::good;
    QString headline; ///< What this request costs.

    /// The lane whose box or bytes are there.
    std::optional<int> lane_at(QPointF position) const;
    QString text_at(QPointF position) const;
};

/// `unit` is the height of the picture's type.
WarpLayout lay_out_warp(const Simulation& simulation, const Simulation::Access& access,
                        const Simulation::Request& request, const QRectF& room, double unit);

} // namespace bufscope::ui
