// The body of a program as it is being written: a paragraph for each command.
#pragma once

#include "export/source_text.hpp"
#include "language/command.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

namespace bufscope::code {

class Listing {
public:
    /// A variable for something that the script named. The prefix keeps it clear of every keyword, macro and helper.
    std::string name(const std::string& prefix, const std::string& given = "");

    /// Ends the paragraph before, and starts one under the command's text.
    void begin(std::size_t script_line, const Command& command, std::string_view remark = "");
    void begin(std::string_view heading);
    std::size_t script_line() const { return script_line_; }
    /// A literal that says where a message comes from: "line 5: a[2:4]".
    std::string label(std::string_view what) const;

    void note(std::string_view text) { statement(comment(text)); }
    void statement(std::string text) { statements_.push_back({std::move(text)}); }
    template <class... Arguments>
    void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        statement(fmt::format(format, std::forward<Arguments>(arguments)...));
    }
    /// A variable that outlives the paragraph. `type` ends in a blank or a star.
    void define(const std::string& type, const std::string& variable, const std::string& value = "");
    /// A name for a variable of this paragraph alone, which then becomes a block.
    std::string local(const std::string& wanted);
    /// A constant array of this paragraph, whose memory lasts as long as the program.
    std::string constants(const std::string& wanted, const Lanes& lanes);
    /// A statement for the paragraph's end.
    void finally(std::string text) { last_.push_back(std::move(text)); }
    /// Puts what `write` writes at the body's start instead.
    void at_the_start(const std::function<void()>& write);
    /// A definition above the program's body.
    void global(const std::string& text) { globals_ += text + "\n\n"; }

    /// Marks the defined variables that nothing has used, so that no compiler warns of them.
    void use_unused();
    const std::string& globals() const { return globals_; }
    const std::string& body();

private:
    struct Statement {
        std::string text;
        std::string type = {}, variable = {}; ///< Of a definition, whose `text` is the value.
    };

    void end();

    std::string globals_, body_;
    std::set<std::string> taken_;
    std::map<std::string, unsigned> uses_of_name_, locals_;
    std::vector<std::string> defined_, last_;
    std::vector<Statement> statements_;
    std::size_t script_line_ = 0;
};

} // namespace bufscope::code
