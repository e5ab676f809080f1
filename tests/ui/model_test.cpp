#include "workbench.hpp"

#include "session/properties/properties_panel.hpp"
#include "shell/devices/device_model.hpp"

#include <QAbstractItemModelTester>

namespace bufscope::ui::test {

class ModelTest : public QObject {
    Q_OBJECT
private slots:
    void the_log_keeps_only_what_replays() {
        LogModel log;
        const QAbstractItemModelTester tester(&log);
        log.finish(log.append({Command{"use", {"gpu"}}}), {.replay = parse_command("use cuda:0")});
        log.finish(log.append({Command{"read", {"<b>"}}}), {.error = Failure{ErrorCode::no_such_name, "no <b>"}});
        log.finish(log.append({Command{"read", {"a"}}}),
                   {.replay = parse_command("read a"), .values = Values{{}, std::vector<std::byte>(1000)}});
        QCOMPARE(log.script_lines(), (std::vector<std::string>{"use cuda:0", "read a"}));
        QVERIFY(log.index(1, LogModel::command_column).data(Qt::ToolTipRole).toString().contains("&lt;b&gt;"));
        QVERIFY(outcome_text(log.entry(2)).endsWith("… 1,000 in all"));
        log.set_standings(std::vector(log.rowCount(), LogEntry::Standing::retired));
        QVERIFY(log.script_lines().empty());
        QCOMPARE(log.rowCount(), 3);
    }

    void the_tree_follows_the_inventory() {
        using What = Subject::What;
        DeviceModel model;
        const QAbstractItemModelTester tester(&model);
        const Catalog catalog{{{.id = "host", .backend = "host", .memory_bytes = 1000}}, {{"CUDA", "no driver"}}};
        Inventory inventory{.usage = {{"host", 250}},
                            .buffers = {{.name = "a", .device = "host"},
                                        {.name = "b", .device = "host"},
                                        {.name = "v", .role = BufferInfo::Role::view, .parent = "a", .device = "host"}},
                            .gates = {{"go", "", "closed"}}};
        model.update(catalog, inventory);
        const QPersistentModelIndex host = model.find({What::device, "host"});
        const QPersistentModelIndex b = model.find({What::buffer, "b"});
        QCOMPARE(host.data(DeviceModel::ours_role).toDouble(), 0.25);
        QCOMPARE(model.find({What::buffer, "v"}).parent(), model.find({What::buffer, "a"}));
        QCOMPARE(model.find({What::gate, "go"}).data(DeviceModel::detail_role), "closed");
        QCOMPARE(model.find({What::problem, "0"}).data(DeviceModel::detail_role), "no driver");

        inventory.buffers.erase(inventory.buffers.begin());
        model.update(catalog, inventory);
        QVERIFY(!model.find({What::buffer, "a"}).isValid());
        QCOMPARE(model.find({What::buffer, "v"}).parent(), host);
        QCOMPARE(b.data(), "b");
    }

    void written_runs_merge_and_rows_keep_their_gaps() {
        WrittenBytes written;
        written.record({.op = *parse_command("alloc a u8 13"), .result = {.buffer = BufferInfo{.allocation = 1}}});
        const auto write = [&](std::uint64_t offset, std::uint64_t bytes, std::uint64_t rows, std::uint64_t pitch) {
            const Touch touch{1, Touch::Access::written, Footprint{offset, bytes, {{rows, pitch}}}.in_address_order()};
            written.record({.result = {.report = Report{.touched = {touch}}}});
        };
        write(4, 2, 1, 0);
        write(1, 1, 1, 0);
        write(1, 4, 1, 0);
        write(8, 1, 2, 3);
        QString picture;
        for (std::uint64_t byte = 0; byte < 13; ++byte) {
            picture += written.never_written(1, byte) ? '.' : 'w';
        }
        QCOMPARE(picture, ".wwwww..w..w.");
        QVERIFY(!written.never_written(2, 0));
    }

    void a_sheet_shows_markup_as_text() {
        SheetView view("Sheet");
        view.show_sheet({"<h1>%2", {{"<i>", "<img src=x>&amp;"}, {{}, "<b>%1", Sheet::Row::Style::code}}});
        for (const char* text : {"<h1>%2", "<i>", "<img src=x>&amp;", "<b>%1"}) {
            QVERIFY2(view.toPlainText().contains(text), text);
        }
    }
};

const bool model_test_added = add_suite<ModelTest>();

} // namespace bufscope::ui::test

#include "model_test.moc"
