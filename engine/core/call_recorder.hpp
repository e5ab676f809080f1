// A worker notes every driver call where its client can still read it after a crash.
#pragma once

#include <bufscope/error.hpp>
#include <bufscope/facts.hpp>

#include <initializer_list>

namespace bufscope {

/// Hears of all the calls of the process, whatever their observers. Measurements run through `enter` and `leave`, so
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
