#pragma once

#include "common/labels.hpp"
#include "common/page.hpp"
#include "tools/drivers/trace_model.hpp"

class QCheckBox;
class QLineEdit;
class QPlainTextEdit;
class QTableView;

namespace bufscope::ui {

class TraceFilter;

/// The driver calls of this window's workers, living and dead.
class TracePage : public Page {
    Q_OBJECT
public:
    explicit TracePage(std::shared_ptr<const CallTrace> trace, QWidget* parent = nullptr);

    /// Selects the call that the latest worker to be lost died in, once, and else goes to the end.
    void show_latest();
    /// The rows that the filter lets through, as `--trace` writes them.
    void save(const QString& path);

private:
    void make_table();
    void fit_columns();
    void follow();
    void apply_filter();
    void describe();
    const TraceEntry& shown_entry(int row) const;

    TraceModel model_;
    std::optional<std::uint64_t> shown_loss_;
    TraceFilter* filter_;
    QLineEdit* words_;
    QCheckBox* only_failures_;
    Caption* count_;
    QTableView* table_;
    QPlainTextEdit* detail_;
    Notice* notice_;
};

} // namespace bufscope::ui
