#pragma once

#include "core/text.hpp"
#include "log/races.hpp"
#include "log/timeline.hpp"
#include "support/support.hpp"

#include <condition_variable>

namespace bufscope::test {

/// Runs lines on a real device, and hears of them as the window does. They are numbered from 0.
class WatchedRun {
public:
    explicit WatchedRun(Interpreter& interpreter) : interpreter_(interpreter) {}

    /// Throws if a line fails.
    WatchedRun& run(const std::string& lines) {
        for (const std::string& line : split(lines, '\n')) {
            const std::size_t number = results.size();
            const Result& result = results.emplace_back(
                interpreter_.run(parse_command(line).value(), nullptr, [news = news_, number](Result last) {
                    const std::scoped_lock lock(news->mutex);
                    news->ended.emplace_back(number, std::move(last));
                    news->arrived.notify_all();
                }));
            if (!result.ok()) {
                throw std::runtime_error(line + ": " + result.error->message);
            }
            pending_ += result.pending ? 1 : 0;
            drawn.add(number, result.schedule);
            std::ranges::move(finder_.add(number, result), std::back_inserter(races));
        }
        return *this;
    }

    /// Takes in the ends of all the work, the last first.
    void finish() {
        std::unique_lock lock(news_->mutex);
        ASSERT_TRUE(
            news_->arrived.wait_for(lock, std::chrono::minutes(1), [&] { return news_->ended.size() == pending_; }));
        for (; pending_ > 0; --pending_, news_->ended.pop_back()) {
            const auto& [number, result] = news_->ended.back();
            drawn.complete(number, result.schedule.moments);
            results[number] = result;
        }
    }

    const timeline::Bar& bar(std::size_t number) const { return drawn.bars().at(drawn.bar_of(number).value()); }

    std::vector<Result> results;
    std::vector<timeline::Race> races;
    timeline::Timeline drawn;

private:
    struct News {
        std::mutex mutex;
        std::condition_variable arrived;
        std::vector<std::pair<std::size_t, Result>> ended;
    };

    Interpreter& interpreter_;
    timeline::RaceFinder finder_;
    std::shared_ptr<News> news_ = std::make_shared<News>();
    std::size_t pending_ = 0;
};

} // namespace bufscope::test
