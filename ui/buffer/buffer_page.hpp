#pragma once

#include "buffer/byte_grid.hpp"
#include "common/labels.hpp"
#include "common/page.hpp"

class QComboBox;
class QLineEdit;

namespace bufscope::ui {

/// The tab of one buffer.
class BufferPage : public Page {
    Q_OBJECT
public:
    BufferPage(Session& session, const BufferInfo& buffer, QWidget* parent = nullptr);
    ~BufferPage() override;

    Contents& contents() { return *contents_; }
    const Contents& contents() const { return *contents_; }
    ByteGrid& grid() { return *grid_; }
    const ByteGrid& grid() const { return *grid_; }
    /// The selected elements as a range, or the whole buffer.
    std::string selected_range() const;
    void ask_where_to_go();

signals:
    void form_requested(const bufscope::Command& start);

private:
    QLayout* make_controls();
    void add_grid_actions();
    void follow_buffer();
    void go_to();
    void copy_selection();
    void update_state();

    Session& session_;
    Contents* contents_;
    ByteGrid* grid_;
    QComboBox* type_;
    QLineEdit* place_;
    Notice* state_;
    QPushButton* look_;
    Notice* mistake_;
    Caption* summary_;
    std::optional<Type> own_type_;
};

} // namespace bufscope::ui
