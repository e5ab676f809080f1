// The Measure page's Runs and Export menus.
#include "tools/measure/measure_page.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "files/atomic_file.hpp"
#include "report/export.hpp"
#include "report/json.hpp"
#include "session/model/strings.hpp"
#include "tools/measure/picture_files.hpp"
#include "tools/measure/result_view.hpp"

#include <QFileDialog>
#include <QMenu>
#include <QTabBar>

namespace bufscope::ui {

void MeasurePage::list_runs(QMenu* menu) {
    menu->addAction("&Open a saved report…", this, [this] {
        for (const QString& path :
             QFileDialog::getOpenFileNames(this, "Open reports", {}, "Reports (*.json);;All files (*)")) {
            open_report(path);
        }
    });
    menu->addAction("&Keep this run, to compare the next with", &model_, &MeasurementModel::keep)
        ->setEnabled(!model_.measured().results.empty() && !session_.measuring());
    menu->addSeparator();
    for (const report::Run& other : model_.others()) {
        menu->addAction(to_qt((model_.unsaved(other.name) ? "Discard " : "Close ") + other.name).replace("&", "&&"),
                        this, [this, name = other.name] { model_.remove(name); });
    }
}

void MeasurePage::list_exports(QMenu* menu) {
    const auto add = [&](const QString& title, const QString& suffix, bool enabled) {
        const auto choose = [this, suffix] {
            if (const QString path = ask_where_to_save("Export", "bufscope." + suffix, {{suffix.toUpper(), suffix}});
                !path.isEmpty()) {
                export_to(path);
            }
        };
        menu->addAction(title + "…", this, choose)->setEnabled(enabled);
    };
    for (const QString kind : {"&PNG", "P&DF", "&SVG"}) {
        add("This chart as " + kind, kind.toLower().remove('&'), tabs_->currentIndex() > 0);
    }
    menu->addSeparator();
    const bool any = tabs_->count() > 1;
    add("Everything as an &HTML report", "html", any);
    add("Every point as &CSV", "csv", any);
    const QString first = any ? to_qt(model_.runs().front().name).replace("&", "&&") : "This run";
    add(first + " as &JSON, to reopen", "json", any);
}

void MeasurePage::open_report(const QString& path) {
    attempt([&] {
        report::Run opened = report::read_report(path.toStdString());
        if (opened.results.empty()) {
            refuse(ErrorCode::bad_file, "the report {} has no results", quote(opened.name));
        }
        opened.name = QFileInfo(path).fileName().toStdString();
        const std::string in_front = tabs_->tabData(tabs_->currentIndex()).toString().toStdString();
        const bool has_it = std::ranges::count(opened.results, in_front, &Measurement::experiment) > 0;
        const QString experiment = to_qt(has_it ? in_front : opened.results.front().experiment);
        model_.add(std::move(opened));
        notice_->clear();
        following_ = false;
        show_tab(experiment);
        status_->setText("Opened " + QFileInfo(path).fileName());
    });
}

void MeasurePage::export_to(const QString& path) {
    attempt([&] {
        const QString suffix = QFileInfo(path).suffix().toLower();
        const std::vector<report::Run> runs = model_.runs();
        const std::optional<report::Drawing> drawing = results_->drawing();
        const bool picture = suffix == "png" || suffix == "pdf" || suffix == "svg";
        if (runs.empty() || (picture && !drawing)) {
            refuse(ErrorCode::bad_value, "there is nothing to export: measure, or open a report");
        }
        const std::string content = !picture          ? report::render(report::format_of(path.toStdString()), runs)
                                    : suffix == "png" ? to_png(*drawing)
                                    : suffix == "pdf" ? to_pdf(*drawing)
                                                      : report::to_svg({&*drawing, 1});
        files::write_text(path.toStdString(), content);
        // A picture holds no figures, and JSON only the first run.
        for (const report::Run& run : std::span(runs).first(picture ? 0 : suffix == "json" ? 1 : runs.size())) {
            model_.mark_saved(run.name);
        }
        notice_->clear();
        status_->setText("Saved " + QFileInfo(path).fileName());
    });
}

} // namespace bufscope::ui
