#pragma once

#include <bufscope/facts.hpp>

#include <memory>

namespace bufscope {

/// Turns on timing, and hears of driver calls and progress. Without one the library measures and records nothing.
/// Work that does not block calls it from the library's threads. Its functions must not throw.
class Observer {
public:
    virtual ~Observer() = default;
    /// Whether to report driver calls, which adds to the host's time.
    virtual bool traces() const { return true; }
    virtual void calling(const DriverCall& /*call*/) {}
    virtual void returned(const DriverCall& /*call*/) {}
    /// Work that goes in steps reports after each.
    virtual void progress(std::uint64_t /*done*/, std::uint64_t /*total*/) {}
    /// Return true to stop such work with `ErrorCode::cancelled`.
    virtual bool cancelled() { return false; }
};

/// Observes the operations that this thread starts while the scope lives.
class ObserverScope {
public:
    explicit ObserverScope(std::shared_ptr<Observer> observer);
    ~ObserverScope();
    ObserverScope(const ObserverScope&) = delete;
    ObserverScope& operator=(const ObserverScope&) = delete;

private:
    std::shared_ptr<Observer> outer_;
};

} // namespace bufscope
