#pragma once

#include "client/client.hpp"

#include <future>

namespace bufscope::test {

/// A client whose calls wait for their answers.
class Session {
public:
    explicit Session(const std::string& device, std::chrono::milliseconds timeout = std::chrono::minutes(1))
        : Session({.timeout = timeout}, discovery(), device) {}
    Session(const WorkerSettings& settings, const Discovery& found, const std::string& device)
        : client(settings, found, device, {.lost = [this](const Loss& lost) { loss.set_value(lost); }}) {}

    static const Discovery& discovery() {
        static const Discovery found = discover({});
        return found;
    }

    std::future<Result> start(const std::string& line) {
        const auto answer = std::make_shared<std::promise<Result>>();
        std::future<Result> future = answer->get_future();
        client.run(parse_command(line).value(), [answer](Result result) { answer->set_value(std::move(result)); });
        return future;
    }
    Result run(const std::string& line) { return start(line).get(); }

    std::promise<Loss> loss;
    Client client;
};

} // namespace bufscope::test
