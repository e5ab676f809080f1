#include "export/listing.hpp"

#include "language/script.hpp"

#include <tuple>
#include <unordered_map>
#include <utility>

namespace bufscope::code {

std::string Listing::name(const std::string& prefix, const std::string& given) {
    const std::string wanted = given.empty() ? prefix : prefix + "_" + given;
    std::string chosen;
    do {
        const unsigned uses = ++uses_of_name_[wanted];
        chosen = uses == 1 ? wanted : fmt::format("{}_{}", wanted, uses);
    } while (!taken_.insert(chosen).second);
    return chosen;
}

void Listing::begin(std::size_t script_line, const Command& command, std::string_view remark) {
    constexpr std::size_t longest = 100;
    std::string text = line_without_source(command);
    if (text.size() > longest) {
        std::size_t end = longest;
        while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80) { // Inside a character.
            --end;
        }
        text = text.substr(0, end) + " ...";
    }
    script_line_ = script_line;
    begin(fmt::format("{}: {}{}", script_line, text, remark));
}

void Listing::begin(std::string_view heading) {
    end();
    body_ += (body_.empty() ? "" : "\n") + (heading.empty() ? "" : laid_out(comment(heading), 4));
}

std::string Listing::label(std::string_view what) const {
    return string_literal(fmt::format("line {}: {}", script_line_, what));
}

void Listing::define(const std::string& type, const std::string& variable, const std::string& value) {
    statements_.push_back({value, type, variable});
    defined_.push_back(variable);
}

std::string Listing::local(const std::string& wanted) {
    const unsigned uses = ++locals_[wanted];
    return uses == 1 ? wanted : wanted + std::to_string(uses);
}

std::string Listing::constants(const std::string& wanted, const Lanes& lanes) {
    std::string array = local(wanted);
    line("static const {} {}[] = {{{}}};", c_type(lanes.scalar), array, lanes.text());
    return array;
}

void Listing::end() {
    for (; !last_.empty(); last_.pop_back()) {
        statement(std::move(last_.back()));
    }
    const bool is_block = !locals_.empty();
    std::string inside;
    for (const auto& [text, type, variable] : statements_) {
        if (variable.empty()) {
            inside += laid_out(text, is_block ? 8 : 4);
        } else if (is_block || text.empty()) {
            body_ += laid_out(fmt::format("{}{};", type, variable), 4);
            inside += text.empty() ? "" : laid_out(fmt::format("{} = {};", variable, text), 8);
        } else {
            inside += laid_out(fmt::format("{}{} = {};", type, variable, text), 4);
        }
    }
    body_ += is_block ? "    {\n" + inside + "    }\n" : inside;
    statements_.clear();
    locals_.clear();
}

void Listing::at_the_start(const std::function<void()>& write) {
    auto rest = std::tuple(std::exchange(body_, {}), std::exchange(statements_, {}), std::exchange(locals_, {}),
                           std::exchange(last_, {}));
    write();
    end();
    std::get<0>(rest).insert(0, body_ + "\n");
    std::tie(body_, statements_, locals_, last_) = std::move(rest);
}

void Listing::use_unused() {
    end();
    // Neither a declaration nor an assignment is a use.
    std::unordered_map<std::string_view, int> uses;
    for (const std::string& variable : defined_) {
        uses[variable] = 0;
    }
    for_each_identifier(body_, [&](std::string_view word) {
        const std::string_view rest = std::string_view(body_).substr(word.data() + word.size() - body_.data());
        if (const auto found = uses.find(word); found != uses.end() && !rest.starts_with(" = ")) {
            found->second += rest.starts_with(";") ? 0 : 1;
        }
    });
    for (const std::string& variable : defined_) {
        if (uses[variable] == 0) {
            line("(void){};", variable);
        }
    }
}

const std::string& Listing::body() {
    end();
    return body_;
}

} // namespace bufscope::code
