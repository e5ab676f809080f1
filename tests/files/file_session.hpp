#pragma once

#include "client/session.hpp"
#include "files/fixtures.hpp"
#include "language/script.hpp"

namespace bufscope::test {

/// A real worker, and a folder in which its commands' files are.
class FileSession : public Session {
public:
    using Session::Session;

    Command command(const std::string& line) const {
        Command parsed = parse_command(line).value();
        include_files(parsed, folder.path);
        return parsed;
    }

    /// Runs lines that must all succeed, and gives the last result.
    Result script(const std::string& lines) {
        Result last;
        for (const std::string& line : split(lines, '\n')) {
            last = run(to_text(command(line)));
            EXPECT_TRUE(last.ok()) << line << ": " << last.error->message;
        }
        return last;
    }

    Result preview(const std::string& line) {
        std::promise<Result> answer;
        client.preview(command(line), [&](Result result) { answer.set_value(std::move(result)); });
        return answer.get_future().get();
    }

    Folder folder;
};

} // namespace bufscope::test
