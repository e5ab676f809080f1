#pragma once

#include "session/properties/model/sheet.hpp"

#include <QTextBrowser>
#include <QTimer>

namespace bufscope::ui {

/// Shows a sheet, wrapped to the panel's width and open to copying.
class SheetView : public QTextBrowser {
    Q_OBJECT
public:
    explicit SheetView(QWidget* parent = nullptr);

    void show_sheet(Sheet sheet);

protected:
    void changeEvent(QEvent* event) override;

private:
    void render_sheet(bool keep_position);

    Sheet sheet_;
    QString html_;
};

/// The facts about whatever was chosen last, kept up to date. Without a choice, about the device in use.
class PropertiesPanel : public SheetView {
    Q_OBJECT
public:
    explicit PropertiesPanel(BufferSource& source, QWidget* parent = nullptr);

    void show_subject(const Subject& subject);
    void show_log_row(int row);

signals:
    /// A position in an analysis was clicked.
    void place_chosen(const QString& buffer, std::uint64_t start_byte, std::uint64_t end_byte);

private:
    void refresh();

    BufferSource& source_;
    Subject subject_;
    std::optional<int> row_;
    QTimer soon_;
};

} // namespace bufscope::ui
