#pragma once

#include "emulator/program.hpp"

#include <functional>
#include <map>
#include <tuple>

namespace bufscope::emulator {

/// Joins the errors of one kind on one line, and describes that of the lowest thread.
class ErrorList {
public:
    void add(Simulation::Error::Kind kind, const Position& position, std::uint32_t other_line,
             const Simulation::Index& item, std::uint64_t count, const std::function<std::string()>& message) {
        Simulation::Error& error = errors_[{position.file, position.line, kind}];
        const auto rank = [](const Simulation::Index& index) { return std::tie(index[2], index[1], index[0]); };
        if (error.count == 0 || rank(item) < rank(error.item)) {
            error = {kind, position.file, position.line, item, error.count, message(), other_line};
        }
        error.count += count;
    }

    /// The first `max_errors`, in the order of the source.
    std::vector<Simulation::Error> list() const {
        std::vector<Simulation::Error> all;
        for (auto next = errors_.begin(); next != errors_.end() && all.size() < Simulation::max_errors; ++next) {
            all.push_back(next->second);
        }
        return all;
    }

private:
    std::map<std::tuple<std::string, std::uint32_t, Simulation::Error::Kind>, Simulation::Error> errors_;
};

} // namespace bufscope::emulator
