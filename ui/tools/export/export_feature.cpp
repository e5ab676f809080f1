#include "apis/api.hpp"
#include "shell/window/shell.hpp"
#include "tools/export/export_page.hpp"

#include <QMenu>

namespace bufscope::ui {

void add_export_feature(Shell& shell) {
    const auto show = [&shell] {
        shell.show_page<ExportPage>("script", "Program", [&shell] {
            const ApiInfo& api = api_of(shell.session->inventory().current_device);
            auto* page = new ExportPage(shell.session->log(), api.program_target);
            QObject::connect(&shell, &Shell::log_row_marked, page, [&shell, page](int row) {
                // Choosing a row has brought its buffer to the front, but whoever reads the program wants its calls.
                if (row >= 0 && page->was_just_left()) {
                    shell.workspace->setCurrentWidget(page);
                }
                page->show_row(row);
            });
            QObject::connect(page, &ExportPage::row_requested, &shell, &Shell::log_row_requested);
            return page;
        });
    };
    shell.export_menu->addAction("The log as a &program…", QKeySequence("Ctrl+Shift+E"), &shell, show)
        ->setStatusTip("A stand-alone OpenCL, CUDA or C++ program that does what the log did");
}

} // namespace bufscope::ui
