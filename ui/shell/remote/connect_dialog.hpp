#pragma once

#include "client/remote_address.hpp"

#include <QDialog>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace bufscope::ui {

/// Asks where the workers should run, and shows what would be executed for that. It remembers earlier answers.
class ConnectDialog : public QDialog {
public:
    explicit ConnectDialog(QWidget* parent);

    RemoteAddress address() const;
    void accept() override;

private:
    void recall(int index);
    void show_command();

    std::vector<RemoteAddress> recent_;
    QComboBox* host_;
    QLineEdit* launcher_;
    QLineEdit* program_;
    QLabel* command_;
    QPushButton* connect_;
};

} // namespace bufscope::ui
