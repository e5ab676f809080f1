#include "workbench.hpp"

#include "tools/measure/measure_page.hpp"

#include <QAction>
#include <QTreeWidget>

namespace bufscope::ui::test {

class PaletteTest : public QObject {
    Q_OBJECT
private slots:
    void runs_the_best_match() {
        Workbench bench;
        bench.find<QAction>("command_palette").trigger();
        QWidget& words = bench.labelled("Find a command");
        const auto& matches = static_cast<QTreeWidget&>(bench.labelled("Matching commands"));
        Workbench::type(words, "no such thing");
        QCOMPARE(matches.topLevelItemCount(), 0);
        Workbench::type(words, "MEAS");
        QCOMPARE(matches.currentItem()->text(2), "Ctrl+M");
        QTest::keyClick(&words, Qt::Key_Return);
        EVENTUALLY(bench.window.findChild<MeasurePage*>() != nullptr);
    }

    void finds_no_key_with_two_meanings() {
        const Workbench bench;
        QHash<QKeySequence, QString> meanings;
        for (const QAction* action : bench.window.findChildren<QAction*>()) {
            for (const QKeySequence& keys : action->shortcuts()) {
                if (action->shortcutContext() == Qt::WindowShortcut) {
                    QVERIFY2(!meanings.contains(keys), qPrintable(meanings[keys] + " and " + action->text()));
                    meanings[keys] = action->text();
                }
            }
        }
    }
};

const bool palette_test_added = add_suite<PaletteTest>();

} // namespace bufscope::ui::test

#include "palette_test.moc"
