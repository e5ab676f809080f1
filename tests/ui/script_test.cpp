#include "workbench.hpp"

#include "script/script_page.hpp"
#include "window/documents.hpp"

namespace bufscope::ui::test {

class ScriptTest : public QObject {
    Q_OBJECT
private slots:
    void a_saved_log_replays_on_its_own_device() {
        const QString path = folder_.filePath("saved.bufscope");
        QString values;
        std::string device;
        {
            Workbench bench;
            device = bench.session.inventory().current_device;
            bench.prepare({"alloc a u32 4", "generate a random", "read a"});
            values = bench.last_entry().outcome();
            QVERIFY(!bench.enter("read missing").ok());
            QVERIFY(bench.window.documents().save(path));
            QVERIFY(bench.window.documents().may_lose_log());
        }
        const ScriptFile script = read_script(path);
        QVERIFY(script.text.starts_with("bufscope 1\nuse " + device + "\n"));
        QCOMPARE(script.commands.size(), 4U);

        Workbench bench;
        bench.window.documents().open(path);
        QCOMPARE(bench.session.log().rowCount(), 1);
        bench.click("Run script");
        EVENTUALLY_EQUAL(bench.last_entry().outcome(), values);
    }

    void steps_and_stops_at_the_first_failure() {
        Workbench bench;
        bench.window.documents().open(
            write("failing.bufscope", "# A comment\nalloc a u8 2\nfill a 1\nexpect a 1 2\nfree a\n"));
        bench.click("Step");
        bench.settle();
        QCOMPARE(bench.last_entry().text, "alloc a u8 2");
        bench.click("Run script");
        EVENTUALLY(!bench.labelled("Stop").isEnabled());
        QVERIFY(says(bench.find<ScriptPage>(), "Line 4: mismatch"));
        QVERIFY(bench.session.buffer("a") != nullptr);
    }

    void says_what_is_wrong_with_a_file() {
        Workbench bench;
        Documents& documents = bench.window.documents();
        const QWidget& problems = bench.find<QWidget>("problems");
        documents.open(folder_.filePath("missing.bufscope"));
        QVERIFY(problems.accessibleName().contains("cannot open"));
        documents.open(folder_.path());
        QVERIFY(problems.accessibleName().contains("not a regular file"));
        QVERIFY(!documents.save(folder_.filePath("no/such/folder.bufscope")));
        QVERIFY(problems.accessibleName().contains("cannot save"));
        documents.open(write("typo.bufscope", "alloc a u8 2\nfil a 1\n"));
        QVERIFY(says(bench.find<ScriptPage>(), "Line 2: syntax"));
    }

    void the_examples_parse() {
        Examples examples;
        QVERIFY(!examples.names().isEmpty());
        for (const QString& name : examples.names()) {
            const ScriptFile script = read_script(examples.path(name));
            QVERIFY2(!script.flaw && !script.commands.empty(), qPrintable(name));
        }
    }

private:
    QString write(const QString& name, const QByteArray& text) const {
        QFile file(folder_.filePath(name));
        if (!file.open(QIODevice::WriteOnly) || file.write(text) != text.size()) {
            throw std::runtime_error("cannot write " + name.toStdString());
        }
        return file.fileName();
    }

    static bool says(const QWidget& page, const QString& start) {
        return std::ranges::any_of(page.findChildren<QLabel*>(),
                                   [&](const QLabel* label) { return label->text().startsWith(start); });
    }

    QTemporaryDir folder_;
};

const bool script_test_added = add_suite<ScriptTest>();

} // namespace bufscope::ui::test

#include "script_test.moc"
