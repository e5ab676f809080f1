#include "common/theme.hpp"
#include "shell/window/documents.hpp"
#include "shell/window/shell.hpp"
#include "tools/memtest/memtest_page.hpp"

#include <QMenu>

namespace bufscope::ui {

void add_memtest_feature(Shell& shell) {
    // It outlives its page, so that closing the tab waits for no worker and loses no result.
    auto* test = new MemtestRun(shell.session);
    shell.documents->add_work(
        {"The memory test", [test] { return test->running(); }, [test] { return test->unsaved(); }});
    const auto make_page = [&shell, test] {
        auto* page = new MemtestPage(*shell.session, *test);
        QObject::connect(page, &QObject::destroyed, test, &MemtestRun::cancel);
        return page;
    };
    shell.tools_menu->addAction(
        line_icon("memtest"), "Test the &memory…", QKeySequence("Ctrl+Shift+M"), &shell,
        [&shell, make_page] { shell.show_page<MemtestPage>("memtest", "Memory test", make_page); });
}

} // namespace bufscope::ui
