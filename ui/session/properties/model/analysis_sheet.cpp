#include "core/amount.hpp"
#include "session/model/strings.hpp"
#include "session/properties/model/sheet.hpp"

#include <QLocale>

#include <algorithm>
#include <cmath>

namespace bufscope::ui {
namespace {

/// Its link is "name/start/end", in bytes.
Sheet::Row place_row(const QString& label, const Result::Subject& subject, std::uint64_t start, std::uint64_t bytes) {
    const std::uint64_t step = subject.type.bytes();
    QString text = to_qt(subject.name + '[' + coordinates_text(start / step, subject.shape) + ']');
    text += start % step != 0 ? QString(" + %1 B").arg(start % step) : QString();
    return {label, text, Sheet::Row::Style::fact,
            to_qt(subject.name) + QString("/%1/%2").arg(start).arg(start + bytes)};
}

void add_places(Sheet& sheet, const Result::Subject& subject, const std::vector<std::uint64_t>& starts,
                std::uint64_t unit, std::uint64_t bytes, std::uint64_t count) {
    for (std::size_t at = 0; at < starts.size(); ++at) {
        sheet.rows.push_back(place_row(at > 0                  ? QString()
                                       : count > starts.size() ? QString("First %1").arg(starts.size())
                                                               : "At",
                                       subject, starts[at] * unit, bytes));
    }
}

void add_histogram(Sheet& sheet, const Histogram& histogram) {
    constexpr std::size_t max_rows = 32;
    constexpr std::uint64_t longest_bar = 10;
    const std::size_t bins = histogram.counts.size();
    const std::size_t joined = std::max<std::size_t>(1, divide_up(bins, max_rows));
    std::vector<std::uint64_t> rows(divide_up(bins, joined));
    for (std::size_t bin = 0; bin < bins; ++bin) {
        rows[bin / joined] += histogram.counts[bin];
    }
    sheet.add("Below", grouped(histogram.below));
    sheet.add("Above", grouped(histogram.above));
    sheet.add("NaN", grouped(histogram.nans));
    sheet.add(Sheet::Row::Style::heading,
              joined == 1 ? "Bins, by lower edge" : QString("Bins, %1 to a row, by lower edge").arg(joined));
    // Enough to tell neighbours apart.
    const double reach = std::max(std::abs(histogram.edges.front()), std::abs(histogram.edges.back()));
    const int digits =
        static_cast<int>(std::clamp(3 + std::log10(reach / (histogram.edges[1] - histogram.edges[0])), 6.0, 17.0));
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const std::uint64_t length =
            divide_up(rows[row] * longest_bar, std::max<std::uint64_t>(std::ranges::max(rows), 1));
        sheet.add(QString::number(histogram.edges[row * joined], 'g', digits),
                  QString(static_cast<int>(length), QChar(u'█')) + ' ' + grouped(rows[row]));
    }
}

} // namespace

std::vector<Sheet::Row> stats_rows(const Stats& stats) {
    std::vector<Sheet::Row> rows{{"Values", grouped(stats.count)},
                                 {"Zeros", grouped(stats.zeros)},
                                 {"NaN", grouped(stats.nans)},
                                 {"Infinite", grouped(stats.infs)}};
    if (stats.mean && stats.stddev) {
        rows.insert(rows.end(), {{"Lowest", to_qt(stats.min)},
                                 {"Highest", to_qt(stats.max)},
                                 {"Sum", to_qt(stats.sum)},
                                 {"Mean", QString::number(*stats.mean, 'g', QLocale::FloatingPointShortest)},
                                 {"Deviation", QString::number(*stats.stddev, 'g', 6)}});
    }
    return rows;
}

void add_analysis(Sheet& sheet, const Analysis& analysis, const Result::Subject& subject) {
    const std::uint64_t step = subject.type.bytes();
    if (const auto* stats = std::get_if<Stats>(&analysis)) {
        std::ranges::copy(stats_rows(*stats), std::back_inserter(sheet.rows));
    } else if (const auto* histogram = std::get_if<Histogram>(&analysis)) {
        add_histogram(sheet, *histogram);
    } else if (const auto* matches = std::get_if<Matches>(&analysis)) {
        sheet.add("Matches", grouped(matches->count));
        add_places(sheet, subject, matches->first_bytes, 1, matches->match_bytes, matches->count);
    } else if (const auto* comparison = std::get_if<Comparison>(&analysis)) {
        sheet.add("Differing", grouped(comparison->differing) + " of " + grouped(comparison->compared));
        sheet.add("Largest error", QString::number(comparison->max_abs_error, 'g', QLocale::FloatingPointShortest));
        if (comparison->worst) {
            sheet.rows.push_back(place_row("Worst", subject, *comparison->worst * step, step));
        }
        add_places(sheet, subject, comparison->first, step, step, comparison->differing);
    }
}

} // namespace bufscope::ui
