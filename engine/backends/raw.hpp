// The lower layer of every back end: loading a driver's library, and tracing the calls into it.
#pragma once

#include "apis/calls.hpp"
#include "core/trace.hpp"

#include <type_traits>

namespace bufscope::backend {

/// A library that stays loaded for good, since drivers do not survive unloading.
class SharedLibrary {
public:
    /// Opens the first of the names that can be opened. Throws `unsupported` with the loader's message.
    explicit SharedLibrary(const std::vector<std::string>& names);
    /// Null if there is no such symbol.
    void* find(const char* symbol) const;

private:
    void* handle_ = nullptr;
};

/// An argument that the driver reads through a pointer. The trace has its contents.
template <class T>
struct Shown {
    T* pointer;
    std::size_t count;

    operator T*() const { return pointer; }
};

inline Shown<const std::size_t> shown_sizes(const std::size_t* sizes, std::size_t count) {
    return {sizes, count};
}
inline Shown<const void> shown_bytes(const void* bytes, std::size_t count) {
    return {bytes, count};
}

/// A structure that the driver reads through a pointer. The trace has its first members.
template <class T>
struct ShownMembers {
    const T* pointer;
    std::vector<std::uint64_t> members;

    operator const T*() const { return pointer; }
};

template <class T>
CallValue raw_value(const T& value) {
    if constexpr (requires { value.pointer; }) {
        return raw_value(value.pointer);
    } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
        return {CallValue::Form::pointer, reinterpret_cast<std::uintptr_t>(value)};
    } else if constexpr (std::is_enum_v<T> || std::is_integral_v<T>) {
        return {std::is_unsigned_v<T> ? CallValue::Form::natural : CallValue::Form::integer,
                static_cast<std::uint64_t>(value)};
    } else {
        return {};
    }
}

template <class T>
CallArgument call_argument(const T& value) {
    return {raw_value(value)};
}
template <class T>
CallArgument call_argument(const ShownMembers<T>& structure) {
    return {raw_value(structure), structure.members};
}
CallArgument call_argument(const Shown<const std::size_t>& sizes);
CallArgument call_argument(const Shown<const void>& bytes);

/// For the APIs whose status is 0 on success.
CallOutcome status_outcome(int status, std::string name);
CallOutcome made_outcome(const void* address, bool succeeded);

/// Tells the recorder, if there is one, when a call begins and ends.
class RecordedCall {
public:
    RecordedCall(const char* name, std::initializer_list<CallValue> arguments) {
        if (call_recorder != nullptr) {
            call_recorder->enter(name, arguments);
        }
    }
    ~RecordedCall() {
        if (call_recorder != nullptr) {
            call_recorder->leave(result_);
        }
    }
    RecordedCall(const RecordedCall&) = delete;
    RecordedCall& operator=(const RecordedCall&) = delete;

    template <class T>
    T returns(T result) {
        result_ = raw_value(result);
        return result;
    }

private:
    CallValue result_;
};

/// Makes a call. A tracing observer hears of it before it is made, and again with `judge(result)` as its outcome.
template <class Function, class Judge, class... Arguments>
auto traced(const char* name, Function function, Judge judge, const Arguments&... arguments) {
    const auto make = [&] {
        RecordedCall seen(name, {raw_value(arguments)...});
        return seen.returns(function(arguments...));
    };
    Observer* observer = current_observer().get();
    if (observer == nullptr || !observer->traces()) {
        return make();
    }
    DriverCall call{name, {call_argument(arguments)...}};
    observer->calling(call);
    const auto result = make();
    call.outcome = judge(result);
    observer->returned(call);
    return result;
}

[[noreturn]] void missing_entry(const char* name);

} // namespace bufscope::backend
