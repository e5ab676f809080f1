#pragma once

#include "common/page.hpp"

namespace bufscope::ui {

/// Every command with its arguments and options.
class ReferencePage : public Page {
    Q_OBJECT
public:
    explicit ReferencePage(QWidget* parent = nullptr);
};

} // namespace bufscope::ui
