#pragma once

#include <bufscope/error.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace bufscope {

/// The failure that `expect-error` asks for.
struct ExpectedError {
    ErrorCode code = ErrorCode::driver;
    std::vector<std::string> statuses =
        {}; ///< A driver's, in capitals. If there are any, they decide and not the code.

    bool accepts(ErrorCode its_code, std::string_view its_status) const;
    /// As a script spells it: "overlap", or "driver:A,B".
    std::string text() const;

    friend bool operator==(const ExpectedError&, const ExpectedError&) = default;
};

/// Everything that a user does. Words are kept as typed: what they mean depends on the buffers they name.
struct Command {
    std::string op;
    std::vector<std::string> arguments;
    std::vector<std::pair<std::string, std::string>> options;
    std::optional<ExpectedError> expected_error; ///< Set by a leading `expect-error CODE`.
    bool unchecked = false;                      ///< It goes straight to the driver: see docs/unchecked.md.
    bool expects_race = false;                   ///< Set by a leading `expect-race`.

    bool expects(ErrorCode code) const { return expected_error && expected_error->code == code; }
    std::optional<std::string> option(std::string_view key) const;
    void set_option(const std::string& key, std::string value);
    void erase_option(std::string_view key);

    friend bool operator==(const Command&, const Command&) = default;
};

/// Reads one line and checks it against the command's description. Empty for a blank line or a comment.
/// Throws `syntax` or `too-large`.
std::optional<Command> parse_command(std::string_view line);

/// The same checks for a command that was not typed. It gives the command as `parse_command` would.
Command checked_command(const Command& command);

/// One line that `parse_command` reads back as the same command, quoted where needed.
std::string to_text(const Command& command);

} // namespace bufscope
