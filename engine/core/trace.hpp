#pragma once

#include <bufscope/error.hpp>
#include <bufscope/facts.hpp>
#include <bufscope/observer.hpp>

#include <initializer_list>

namespace bufscope {

/// This thread's observer, or null.
const std::shared_ptr<Observer>& current_observer();

/// Tells the observer, if any, of a step, and throws `cancelled` if it says so.
void checkpoint(std::uint64_t done, std::uint64_t total);

/// While it lives, this thread's checkpoints are inside one step of longer work: they can cancel, and report nothing.
class InnerSteps {
public:
    InnerSteps();
    ~InnerSteps();
    InnerSteps(const InnerSteps&) = delete;
    InnerSteps& operator=(const InnerSteps&) = delete;
};

/// With this, a worker notes every driver call where its client can still read it after a crash.
/// It hears of all the calls of the process, whatever their observers. Measurements run through `enter` and `leave`, so
/// those take no lock and make no system call.
class CallRecorder {
public:
    virtual ~CallRecorder() = default;
    virtual void enter(const char* name, std::initializer_list<CallValue> arguments) noexcept = 0;
    virtual void leave(CallValue result) noexcept = 0;
    /// The driver is of no more use in this process. It need not return.
    virtual void give_up(const Error& error) noexcept = 0;
};

/// Null but in a worker, which sets it before any call.
inline CallRecorder* call_recorder = nullptr;

} // namespace bufscope
