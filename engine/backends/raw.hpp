// The lower layer of every back end: loading a driver's library, and tracing the calls into it.
#pragma once

#include "core/trace.hpp"
#include "core/witness.hpp"

#include <array>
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

std::string pointer_text(const void* pointer);

/// An argument that the driver reads through a pointer, shown in the trace as its contents.
template <class T>
struct Shown {
    T* pointer;
    std::string (*show)(T*, std::size_t);
    std::size_t count;

    operator T*() const { return pointer; }
};

Shown<const std::size_t> shown_sizes(const std::size_t* sizes, std::size_t count);
Shown<const void> shown_bytes(const void* bytes, std::size_t count);

template <class T>
std::string argument_text(const T& value) {
    if constexpr (requires { value.show; }) {
        return value.show(value.pointer, value.count);
    } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
        return pointer_text(value);
    } else if constexpr (std::is_enum_v<T>) {
        return std::to_string(static_cast<long>(value));
    } else if constexpr (std::is_integral_v<T>) {
        return std::to_string(value);
    } else {
        return "{…}";
    }
}

template <class T>
RawValue raw_value(const T& value) {
    if constexpr (requires { value.show; }) {
        return raw_value(value.pointer);
    } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
        return {RawValue::Form::pointer, reinterpret_cast<std::uintptr_t>(value)};
    } else if constexpr (std::is_enum_v<T> || std::is_integral_v<T>) {
        return {std::is_unsigned_v<T> ? RawValue::Form::natural : RawValue::Form::integer,
                static_cast<std::uint64_t>(value)};
    } else {
        return {};
    }
}

/// Tells the witness, if there is one, when a call begins and ends.
class Witnessed {
public:
    Witnessed(const char* name, std::initializer_list<RawValue> arguments) {
        if (witness != nullptr) {
            witness->enter(name, arguments);
        }
    }
    ~Witnessed() {
        if (witness != nullptr) {
            witness->leave(result_);
        }
    }
    Witnessed(const Witnessed&) = delete;
    Witnessed& operator=(const Witnessed&) = delete;

    template <class T>
    T returns(T result) {
        result_ = raw_value(result);
        return result;
    }

private:
    RawValue result_;
};

struct CallName {
    /// `speller` may put the names of constants in place of their numbers.
    CallName(const char* name, void (*speller)(DriverCall&) = nullptr) : text(name), spell(speller) {}

    const char* text;
    void (*spell)(DriverCall&);
};

/// Makes a call. A tracing observer hears of it before it is made, and again with `status(result)`.
template <class Function, class Status, class... Arguments>
auto traced(CallName name, Function function, Status status, const Arguments&... arguments) {
    const auto make = [&] {
        Witnessed seen(name.text, {raw_value(arguments)...});
        return seen.returns(function(arguments...));
    };
    Observer* observer = current_observer().get();
    if (observer == nullptr || !observer->traces()) {
        return make();
    }
    DriverCall call{name.text, {argument_text(arguments)...}};
    if (name.spell != nullptr) {
        name.spell(call);
    }
    observer->calling(call);
    const auto result = make();
    call.status = status(result);
    if (witness != nullptr) {
        witness->describe(call.status);
    }
    observer->returned(call);
    return result;
}

[[noreturn]] void missing_entry(const char* name);

} // namespace bufscope::backend
