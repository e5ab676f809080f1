// Stops a live program at a launch, and lets a worker inside it read its memory. It knows no API.
#pragma once

#include "capture/guest/recorder.hpp"
#include "capture/live.hpp"

#include <condition_variable>
#include <functional>

namespace bufscope::capture::guest {

/// Above 0 while this thread is in a driver call of the worker's. Such a call is not the program's: do not record it.
inline thread_local int own_calls = 0;
/// Above 0 while this thread runs a callback for the driver. Such a thread is never stopped, since the worker needs it.
inline thread_local int in_callbacks = 0;

/// One for each `Recorder`, and never destroyed either. Call nothing here under the recorder's mutex.
class Control {
public:
    struct Launch {
        std::uint64_t number = 0; ///< How many launches the process has made before it.
        std::string_view kernel;  ///< As people read it, so not mangled.
    };
    /// Waits for all the work that the program has given, and lists its memory. The handles must stay valid until the
    /// function that was given this returns.
    using Describe = std::function<Stop()>;
    enum class After {
        nothing,
        stop,       ///< Call `stop_after`.
        stop_at_nan ///< Wait for the launch, and call `stop_at_nan` if it made one.
    };

    /// `opencl_table` is as in `WorkerHooks`.
    explicit Control(Recorder& recorder, const void* opencl_table = nullptr);

    bool may_stop() const { return page_->may_stop; }
    /// Unless this says yes before a launch, there is nothing more to do for that launch.
    bool has_order() const { return page_->order.load(std::memory_order_relaxed) != 0; }
    /// Call it before the driver gets the launch. It may stop there. Says what is wanted once the driver has it.
    After before_launch(const Launch& launch, const Describe& describe);
    /// These two return when the program is to go on.
    void stop_after(const Launch& launch, const Describe& describe) { stop(Stop::Moment::after, launch, describe); }
    void stop_at_nan(const Launch& launch, const Describe& describe) { stop(Stop::Moment::nan, launch, describe); }

    /// Waits while another thread is stopped, and says whether it did. Call it before a call that frees or changes
    /// memory.
    bool hold() { return stopped_.load(std::memory_order_relaxed) && await_turn(false); }

private:
    /// With `take`, this thread becomes the one that is stopped.
    bool await_turn(bool take);
    /// The order that this process has yet to carry out. Needs `mutex_`.
    const Order& open_order();
    void stop(Stop::Moment moment, const Launch& launch, const Describe& describe);
    void stay(const Stop& stop);
    bool is_attended() const;

    Recorder& recorder_;
    WorkerHooks hooks_;
    std::string folder_;
    ControlPage unshared_{}; ///< Stands in if the collector's cannot be mapped.
    ControlPage* page_;
    std::mutex mutex_;
    std::condition_variable resumed_;
    std::atomic<bool> stopped_ = false;
    Order order_;
};

} // namespace bufscope::capture::guest
