#pragma once

#include "common/labels.hpp"
#include "inspector/buffer/byte_grid.hpp"

namespace bufscope::ui {

/// The bytes that a script's last line touched, under the script, whose tab hides the buffers' own.
class EffectPane : public QWidget {
    Q_OBJECT
public:
    explicit EffectPane(BufferSource& source, QWidget* parent = nullptr);
    ~EffectPane() override;

    /// A row that touched nothing leaves the buffer that is shown, without marks.
    void show_row(std::optional<int> row);

signals:
    void tab_requested(const std::string& buffer);

private:
    void show_buffer(const BufferInfo* buffer);
    void describe();

    BufferSource& source_;
    std::unique_ptr<Inspection> inspection_;
    ByteGrid* grid_ = nullptr;
    Caption* caption_;
};

} // namespace bufscope::ui
