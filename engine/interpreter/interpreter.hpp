#pragma once

#include "language/command.hpp"
#include "language/result.hpp"

#include <bufscope/device.hpp>
#include <bufscope/observer.hpp>

namespace bufscope {

class AnyBuffer;
class FileAccess;
struct Names;

/// Runs commands on the library. One thread runs them; another may preview, peek and list meanwhile.
/// Nothing here throws: a failure is part of the result.
class Interpreter {
public:
    /// The device is opened when it is first used.
    explicit Interpreter(std::string starting_device_id);
    ~Interpreter();
    Interpreter(const Interpreter&) = delete;
    Interpreter& operator=(const Interpreter&) = delete;

    /// `completed` gets the final result of a pending one, on another thread. `file` serves a `load` or `save`.
    Result run(const Command& command, std::shared_ptr<Observer> observer = nullptr,
               std::function<void(Result)> completed = nullptr, FileAccess* file = nullptr);
    Result preview(const Command& command, FileAccess* file = nullptr);
    Peek peek(const PeekRequest& request);
    /// Progress and cancelling go through the thread's observer.
    Answer query(const Query& request);
    Inventory inventory();
    /// Names a buffer that no command made.
    void attach(const std::string& name, const AnyBuffer& buffer);

private:
    std::unique_ptr<Names> names_;
};

/// The exception that is being handled.
Failure current_failure();

} // namespace bufscope
