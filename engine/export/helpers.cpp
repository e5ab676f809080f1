#include "export/helpers.hpp"

#include "core/text.hpp"
#include "core/values.hpp"
#include "export/host_work.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

namespace bufscope::embedded {
std::string_view common_helpers();
std::string_view values_helpers();
} // namespace bufscope::embedded

namespace bufscope::code {
namespace {

void replace_all(std::string& text, std::string_view old, const std::string& fresh) {
    for (std::size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + fresh.size())) {
        text.replace(at, old.size(), fresh);
    }
}

/// $C is the lane's C type, $W a type that holds its number, $F the format for that, and $(x) the number of lane x.
/// $G is a format that keeps the decimal point, and $N goes on with "and they are not both NaN".
std::string for_scalar(std::string text, Scalar scalar) {
    const bool real = is_float(scalar), whole = is_signed_integer(scalar) || Type{scalar}.bytes() < 4;
    for (std::size_t at = text.find("$("); at != std::string::npos; at = text.find("$(")) {
        const std::size_t end = text.find(')', at);
        text.replace(at, end + 1 - at, lane_number(scalar, text.substr(at + 2, end - at - 2)));
    }
    replace_all(text, "$T", scalar_name(scalar));
    replace_all(text, "$C", c_type(scalar));
    replace_all(text, "$W", real ? "double" : whole ? "long long" : "unsigned long long");
    replace_all(text, "$G", scalar == Scalar::f64 ? "%#.17g" : real ? "%#.9g" : "$F");
    replace_all(text, "$F", scalar == Scalar::f64 ? "%.17g" : real ? "%.9g" : whole ? "%lld" : "%llu");
    replace_all(text, "$N", real ? " && !(isnan(is) && isnan(should))" : "");
    return text;
}

class HelperChoice {
public:
    HelperChoice(std::string_view own, bool reproducer) {
        const std::string all = fmt::format("{}{}{}//@ ", own, embedded::common_helpers(), embedded::values_helpers());
        std::string names, text;
        for (const std::string& line : split(all, '\n')) {
            if (line.starts_with("//@ ")) {
                add(names, std::string(trim(text)) + "\n");
                names = line.substr(4);
                text.clear();
            } else if (!line.starts_with(reproducer ? "O|" : "R|")) {
                text += line.substr(line.starts_with("O|") || line.starts_with("R|") ? 2 : 0) + "\n";
            }
        }
    }

    void take_for(std::string_view source) {
        for_each_identifier(source, [&](std::string_view word) {
            const auto found = by_name_.find(word);
            if (found == by_name_.end() || !taken_.insert(found->second).second) {
                return;
            }
            const std::string& text = pieces_[found->second];
            if (text.starts_with("#include")) {
                includes_.insert(text);
            } else {
                take_for(text);
                definitions_ += text + "\n";
            }
        });
    }

    /// A target's first piece is its head, in which the standard headers have a place.
    std::string text() const {
        std::string all = pieces_.front();
        replace_all(all, "$INCLUDES\n", join(std::vector(includes_.begin(), includes_.end()), ""));
        return all + "\n" + definitions_;
    }

private:
    void add(const std::string& names, const std::string& text) {
        if (names.find("$T") != std::string::npos) {
            for (int scalar = 0; scalar <= static_cast<int>(Scalar::f8e5m2); ++scalar) {
                add(for_scalar(names, static_cast<Scalar>(scalar)), for_scalar(text, static_cast<Scalar>(scalar)));
            }
        } else if (!names.empty()) {
            for (const std::string& name : split(names, ' ')) {
                by_name_.emplace(name, pieces_.size());
            }
            pieces_.push_back(text);
        }
    }

    std::vector<std::string> pieces_;
    std::map<std::string, std::size_t, std::less<>> by_name_;
    std::set<std::size_t> taken_;
    std::set<std::string> includes_;
    std::string definitions_;
};

} // namespace

std::string helpers_for(std::string_view source, std::string_view target_helpers, bool reproducer) {
    HelperChoice choice(target_helpers, reproducer);
    choice.take_for(source);
    return choice.text();
}

} // namespace bufscope::code
