#include "tools/charts/axes.hpp"

#include <qcustomplot.h>

namespace bufscope::ui {
namespace {

class AxisTicker : public QCPAxisTicker {
public:
    AxisTicker(const QCPAxis* target, Chart::Axis axis) : target_(target), axis_(std::move(axis)) {
        setTickStepStrategy(tssReadability);
    }

protected:
    int getSubTickCount(double /*step*/) override { return 0; }

    double getTickStep(const QCPRange& range) override {
        const double step = QCPAxisTicker::getTickStep(range);
        return axis_.scale == Chart::Scale::whole_numbers ? std::max(1.0, std::floor(step)) : step;
    }

    QVector<double> createTickVector(double step, const QCPRange& range) override {
        if (axis_.scale != Chart::Scale::powers_of_two && axis_.scale != Chart::Scale::powers_of_ten) {
            return QCPAxisTicker::createTickVector(step, range);
        }
        // Too narrow a range may hold no power at all.
        if (range.upper < 4 * range.lower &&
            (axis_.scale == Chart::Scale::powers_of_ten || range.upper < 1.6 * range.lower)) {
            return QCPAxisTicker::createTickVector(step, range);
        }
        const double base = axis_.scale == Chart::Scale::powers_of_two ? 2 : 10;
        const auto first = static_cast<int>(std::floor(std::log(std::max(range.lower, 1e-12)) / std::log(base)));
        const auto last = static_cast<int>(std::ceil(std::log(std::max(range.upper, 1e-12)) / std::log(base)));
        int stride = (last - first) / room_for_labels() + 1;
        // Sweeps go up by factors of four.
        stride += base == 2 && stride > 1 ? stride % 2 : 0;
        QVector<double> ticks;
        for (int power = first - first % stride; power <= last; power += stride) {
            ticks.push_back(std::pow(base, power));
            if (base == 10 && std::log10(range.upper / range.lower) * 3 <= room_for_labels()) {
                ticks << 2 * ticks.back() << 5 * std::pow(base, power);
            }
        }
        // Without three labels, nobody can tell how the axis runs.
        const auto shown = std::ranges::count_if(ticks, [&](double tick) { return range.contains(tick); });
        return base == 10 && shown < 3 && range.upper < 20 * range.lower ? QCPAxisTicker::createTickVector(step, range)
                                                                         : ticks;
    }

    QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/, int /*precision*/) override {
        return axis_.label ? axis_.label(tick) : QString::number(tick, 'g', 9);
    }

private:
    int room_for_labels() const {
        const int line = QFontMetrics(target_->tickLabelFont()).height();
        const QCPAxisRect* area = target_->axisRect();
        return std::max(2, target_->orientation() == Qt::Horizontal ? area->width() / (4 * line)
                                                                    : area->height() / (3 * line / 2));
    }

    const QCPAxis* target_;
    Chart::Axis axis_;
};

} // namespace

void set_up_axis(QCPAxis* target, const Chart::Axis& axis) {
    const bool logarithmic = axis.scale == Chart::Scale::powers_of_two || axis.scale == Chart::Scale::powers_of_ten;
    target->setScaleType(logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    target->setTicker(QSharedPointer<AxisTicker>::create(target, axis));
    target->setLabel(axis.title);
    target->setLabelPadding(2);
    target->setPadding(2);
    target->setTickLength(0, 3);
    target->grid()->setZeroLinePen(Qt::NoPen);
}

void pad_axis(QCPAxis* axis, bool from_zero) {
    QCPRange range = axis->range();
    if (axis->scaleType() == QCPAxis::stLogarithmic) {
        const double margin = std::max(1.3, std::pow(range.upper / range.lower, 0.05));
        axis->setRange(range.lower / margin, range.upper * margin);
    } else if (from_zero) {
        axis->setRange(0, range.upper * 1.08);
    } else {
        const double margin = std::max(0.6, range.size() * 0.03);
        axis->setRange(std::max(0.0, range.lower - margin), range.upper + margin);
    }
}

} // namespace bufscope::ui
