#pragma once

#include "core/text.hpp"
#include "export/c/writer.hpp"

#include <algorithm>

namespace bufscope::code {

/// The forms that OpenCL's calls take in C, and the version of OpenCL that they need.
class OpenclStatements : public Api {
public:
    OpenclStatements(Listing& listing, const ApiTraits& api_traits, unsigned version)
        : Api(listing, api_traits), version_(version) {}

protected:
    static bool is_object(const Place& place) { return place.space == Place::Space::object; }
    static std::string flag(const Enqueue& how) { return how.blocking ? "CL_TRUE" : "CL_FALSE"; }
    static std::string offset(const Place& place) { return size_text(place.offset_bytes); }

    void need(unsigned version) { version_ = std::max(version_, version); }

    std::string sizes(const char* name, std::span<const std::uint64_t> numbers) {
        std::string array = out_.local(name);
        out_.line("const size_t {}[] = {};", array, sizes_text(numbers));
        return array;
    }

    void create(const std::string& type, const std::string& variable, const char* function,
                const std::string& arguments) {
        const std::string text = fmt::format("{}({}, &status)", function, arguments);
        if (keeps_status()) {
            out_.line("{};", text);
            status_is_set();
            return;
        }
        out_.define(type, variable, type.ends_with('*') ? "(" + type + ")" + text : text);
        out_.line("check(status, \"{}\", __LINE__);", function);
    }

    Made buffer(const std::string& name, const char* function, const std::string& arguments) {
        const std::string variable = out_.name("buf", name);
        create("cl_mem ", variable, function, arguments);
        return {{Place::Space::object, variable}, {}, {fmt::format("CHECK(clReleaseMemObject({}));", variable)}};
    }

    /// Puts the queue before them, and the wait list and the event after.
    std::string arguments_of(const Enqueue& how, std::vector<std::string> arguments) {
        std::string list = how.waits.empty() ? "NULL" : "&" + how.waits.front();
        if (how.waits.size() > 1) {
            list = out_.local("after");
            out_.line("const cl_event {}[] = {{{}}};", list, join(how.waits, ", "));
        }
        if (how.event != nullptr) {
            out_.define("cl_event ", how.event->variable);
            how.event->second.clear();
            how.event->release = {fmt::format("CHECK(clReleaseEvent({}));", how.event->variable)};
        }
        arguments.insert(arguments.begin(), how.queue);
        return fmt::format("{}, {}, {}, {}", join(arguments, ", "), how.waits.size(), list,
                           how.event != nullptr ? "&" + how.event->variable : "NULL");
    }

    void enqueue(const Enqueue& how, const char* function, std::vector<std::string> arguments, bool has_flag = false) {
        call(fmt::format("{}({})", function, arguments_of(how, std::move(arguments))));
        if (how.blocking && !has_flag) {
            finish(how.queue);
        }
    }

    unsigned version_;
};

} // namespace bufscope::code
