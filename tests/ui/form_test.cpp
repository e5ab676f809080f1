#include "workbench.hpp"

#include "session/kernel/kernel_page.hpp"
#include "session/model/strings.hpp"
#include "shell/devices/device_panel.hpp"

#include <QMenu>

namespace bufscope::ui::test {

class FormTest : public QObject {
    Q_OBJECT
private slots:
    void runs_the_five_operations() {
        Workbench bench;
        QVERIFY(bench.run_form("alloc", {{"NAME", "a"}, {"TYPE", "i32"}, {"AMOUNT", "8"}}).ok());
        QVERIFY(bench.run_form("fill", {{"VALUE", "7, 8"}}).ok());
        QCOMPARE(bench.last_entry().text, "fill a 7 8");
        QVERIFY(bench.run_form("write", {{"RANGE", "a[1:]"}, {"VALUE", "1 2"}}).ok());
        QVERIFY(bench.run_form("copy", {{"SOURCE", "a[:3]"}, {"TARGET", "a[5:]"}}).ok());
        EVENTUALLY_EQUAL(bench.shown(Pane::values, 0, 8), "7 1 2 8 7 7 1 2");
        QVERIFY(bench.run_form("map", {{"RANGE", "a[:2]"}, {"MODE", "rw"}}).ok());
        QVERIFY(bench.run_form("write", {{"RANGE", "m"}, {"VALUE", "-5 -6"}}).ok());
        QVERIFY(bench.run_form("unmap", {}).ok());
        QVERIFY(bench.run_form("read", {{"RANGE", "a[:3]"}}).ok());
        QCOMPARE(outcome_text(bench.last_entry()), "-5 -6 2");
    }

    void every_command_has_a_form_that_can_say_its_example() {
        Workbench bench;
        for (const Description& description : descriptions()) {
            const Command example = *parse_command(description.example);
            std::vector<std::pair<std::string, QString>> fields;
            for (std::size_t at = 0; at < description.arguments.size(); ++at) {
                const Parameter& argument = description.arguments[at];
                const QStringList words =
                    to_qt(example.arguments).mid(static_cast<qsizetype>(at), argument.repeats ? -1 : 1);
                fields.emplace_back(argument.name, words.join(' '));
            }
            for (const auto& [key, value] : example.options) {
                fields.emplace_back(key, to_qt(value));
            }
            bench.fill_form(to_qt(description.op), fields);
            QCOMPARE(to_qt(to_text(bench.find<OperationPanel>().form().command())), to_qt(to_text(example)));
        }
    }

    void validates_while_typing_and_runs_nothing() {
        Workbench bench;
        bench.prepare({"alloc a i32 4"});
        const int rows = bench.session.log().rowCount();
        const QWidget& verdict = bench.find<QWidget>("verdict");
        bench.fill_form("fill", {{"RANGE", "a[2:9]"}});
        EVENTUALLY(verdict.accessibleName().startsWith("out-of-range"));
        bench.fill_form("fill", {{"RANGE", "a[2:4]"}, {"VALUE", "1.5"}});
        EVENTUALLY(verdict.accessibleName().startsWith("bad-value"));
        bench.fill_form("fill", {{"VALUE", "3"}});
        EVENTUALLY(verdict.accessibleName().startsWith("8 B by "));
        QCOMPARE(bench.find<QLabel>("command_line").text(), "fill a[2:4] 3");
        QCOMPARE(bench.session.log().rowCount(), rows);
    }

    void is_filled_from_the_selection() {
        Workbench bench;
        bench.prepare({"alloc b i32 8", "alloc a i32 8"});
        bench.click_cell(Pane::values, 4);
        bench.click_cell(Pane::values, 12, Qt::ShiftModifier);
        bench.click("Copy");
        QCOMPARE(bench.find<QLabel>("command_line").text(), "copy a[1:4] b");
        bench.click_cell(Pane::hex, 9);
        QCOMPARE(bench.find<QLabel>("command_line").text(), "copy a[2:3] b");
    }

    void the_tree_opens_a_gate() {
        Workbench bench;
        bench.prepare({"alloc a i32 4", "gate go", "fill a 9 after=go event=filled"});
        const int fill_row = bench.session.log().rowCount() - 1;
        QVERIFY(bench.last_entry().result.pending);
        QMenu menu;
        bench.find<DevicePanel>().fill_menu(menu, {Subject::What::gate, "go"});
        menu.actions().front()->trigger();
        EVENTUALLY(!bench.session.log().entry(fill_row).result.pending);
        EVENTUALLY_EQUAL(bench.shown(Pane::values, 0, 4), "9 9 9 9");
    }

    void the_expect_form_shows_its_reference_and_tolerances() {
        Workbench bench;
        bench.prepare({"alloc a f32 2", "write a 1 2", "alloc b f64 2", "write b 1 2.01"});
        QCOMPARE(bench.run_form("expect", {{"RANGE", "a"}, {"from", "b"}}).error->code, ErrorCode::mismatch);
        for (const char* option : {"From", "Atol", "Rtol", "Finite"}) {
            QVERIFY(bench.labelled(option).isEnabled());
        }
        QVERIFY(bench.run_form("expect", {{"RANGE", "a"}, {"rtol", "0.01"}, {"finite", "yes"}}).ok());
        QCOMPARE(bench.last_entry().text, "expect a from=b rtol=0.01 finite=yes");
    }

    void builds_and_launches_a_kernel() {
        Workbench bench;
        const auto& devices = bench.session.catalog().devices;
        if (!bench.session.device(bench.session.inventory().current_device)->user_kernels.available) {
            const auto able =
                std::ranges::find_if(devices, [](const DeviceInfo& each) { return each.user_kernels.available; });
            if (able == devices.end()) {
                QSKIP("No device has a kernel language");
            }
            bench.prepare({"use " + to_qt(able->id)});
        }
        bench.prepare({"alloc a f32 4", "write a 1 2 3 4"});
        bench.click("Kernel");
        auto& source = *qobject_cast<QPlainTextEdit*>(&bench.labelled("Kernel source"));
        const QString starter = source.toPlainText();
        bench.click("Build");
        bench.settle();
        QVERIFY2(bench.last_entry().result.ok(), qPrintable(outcome_text(bench.last_entry())));
        bench.click("Launch…");
        bench.click("Run");
        bench.settle();
        QCOMPARE(bench.find<Workspace>().currentWidget(), &bench.find<KernelPage>());
        bench.find<Workspace>().show_buffer("a");
        EVENTUALLY_EQUAL(bench.shown(Pane::values, 0, 4), "2 4 6 8");

        bench.find<Workspace>().setCurrentWidget(&bench.find<KernelPage>());
        source.setPlainText(QString(starter).replace("*= factor", "*= misspelt"));
        QVERIFY(bench.find<KernelPage>().has_unsaved_work());
        bench.click("Build");
        bench.settle();
        QVERIFY(qobject_cast<QPlainTextEdit*>(&bench.labelled("Build log"))->toPlainText().contains("misspelt"));
    }
};

const bool form_test_added = add_suite<FormTest>();

} // namespace bufscope::ui::test

#include "form_test.moc"
