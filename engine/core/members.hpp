#pragma once

#include <tuple>
#include <type_traits>

/// Lets a struct travel between client and worker, as the list of its members. Binding them by position means that a
/// new member does not compile until it is listed.
#define BUFSCOPE_MEMBERS(Struct, ...)                                                                                  \
    template <class T>                                                                                                 \
        requires std::is_same_v<std::remove_const_t<T>, Struct>                                                        \
    auto members(T& value) {                                                                                           \
        auto& [__VA_ARGS__] = value;                                                                                   \
        return std::tie(__VA_ARGS__);                                                                                  \
    }
