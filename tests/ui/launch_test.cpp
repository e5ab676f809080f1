// Launching a kernel from its form, and what the window then shows.
#include "workbench.hpp"

#include "../client/environment.hpp"
#include "session/properties/cursor_panel.hpp"
#include "tools/charts/launch_chart.hpp"

namespace bufscope::ui::test {

class LaunchTest : public QObject {
    Q_OBJECT

    static void prepare(Workbench& bench) {
        const QString source = "kernel void f(global const float* x, global float* y, local float* t, float a) "
                               "{ t[0] = 0; y[get_global_id(0)] = a * x[get_global_id(0)]; }";
        bench.prepare({"alloc y f32 4", "alloc n i32 4", "alloc source f32 4", "fill source 3",
                       "kernel k inline f source='" + source + "'"});
    }

private slots:
    void initTestCase() {
        if (!bufscope::test::has_pocl()) {
            QSKIP("it needs PoCL");
        }
    }

    void the_form_has_a_field_for_each_parameter() {
        Workbench bench("opencl:pocl");
        prepare(bench);
        bench.fill_form("launch", {{"global", "4"}});
        const Form& form = bench.find<OperationPanel>().form();
        QCOMPARE(form.field("x")->offered(), (QStringList{"y", "source"}));
        QVERIFY(form.field("x")->focusProxy()->accessibleDescription().contains("const float*"));
        QCOMPARE(form.missing_field(), form.field("t"));
        QVERIFY(form.field("ARGUMENT")->isHidden());
        EVENTUALLY(form.field("t")->isVisible());
        form.field("y")->setFocus();
        Workbench::key(Qt::Key_Tab);
        QVERIFY(form.field("t")->hasFocus());

        const QWidget* watched = &bench.page();
        QVERIFY(bench.run_form("launch", {{"t", "1KiB"}, {"a", "2"}}).ok());
        QCOMPARE(bench.last_entry().text, "launch k source y local:1KiB 2 global=4");
        QCOMPARE(&bench.page(), watched);
        bench.prepare({"expect y 6 6 6 6", "kernel k inline g source='kernel void g(float a, global int* p) {}'"});
        EVENTUALLY_EQUAL(to_text(form.command()), "launch k 2 n global=4");
    }

    void a_launch_does_not_write_its_const_inputs() {
        Workbench bench("opencl:pocl");
        prepare(bench);
        bench.prepare({"launch k source y local:4 2 global=4"});
        for (const auto& [name, writer] : {std::pair{"source", "fill in log row"}, {"y", "launch in log row"}}) {
            bench.find<Workspace>().show_buffer(name);
            EVENTUALLY(bench.shown(Pane::values, 0, 1) == "3" || bench.shown(Pane::values, 0, 1) == "6");
            bench.click_cell(Pane::values, 0);
            EVENTUALLY(bench.find<CursorPanel>().toPlainText().contains(writer));
        }
    }

    void timed_launches_are_compared_in_one_chart() {
        Workbench bench("opencl:pocl");
        prepare(bench);
        bench.prepare({"kernel idle inline g source='kernel void g() {}'", "launch idle global=1 repeat=3",
                       "launch k source y local:4 2 global=4 repeat=5"});
        auto& chart = bench.find<LaunchChart>();
        const std::vector<LaunchBar> bars = chart.bars();
        QVERIFY(chart.isVisible() && bars.size() == 2);
        QVERIFY(bars[0].name.startsWith("idle") && !bars[0].figures.contains("GB/s"));
        QVERIFY(bars[1].figures.contains("±") && bars[1].figures.endsWith("GB/s") &&
                bars[1].details.contains("5 runs"));
        const auto median = [&](const LaunchBar& bar) {
            return bench.session.log().entry(bar.row).result.times->median_ns;
        };
        QCOMPARE(bars[0].median * median(bars[1]), bars[1].median * median(bars[0]));
        QVERIFY(bench.find<PropertiesPanel>().toPlainText().contains("counting 32 B"));
        chart.setFocus();
        Workbench::key(Qt::Key_Up);
        Workbench::key(Qt::Key_Delete);
        QCOMPARE(chart.bars().size(), 1U);
    }
};

const bool launch_test_added = add_suite<LaunchTest>();

} // namespace bufscope::ui::test

#include "launch_test.moc"
