#pragma once

#include <string>
#include <vector>

namespace bufscope {

/// How to reach the workers of another machine or container.
struct RemoteAddress {
    /// As `ssh` takes it: an alias, user@host or ssh://user@host:port. Empty to run the launcher on this machine.
    std::string host = {};
    /// A command that runs the program which follows it, such as "srun --gres=gpu:1". It is cut into words as a shell
    /// would, but no shell runs it. With a host it runs on that host.
    std::string launcher = {};
    /// `bufscope-cli` on the far side, if it is not on the path there.
    std::string program = {};

    bool is_local() const { return host.empty() && launcher.empty(); }
    /// For titles and messages.
    std::string name() const;
    /// What to execute here. Throws `bad-value`.
    std::vector<std::string> arguments() const;

    friend bool operator==(const RemoteAddress&, const RemoteAddress&) = default;
};

/// In quotes, if a shell needs them to read it as one word.
std::string shell_word(const std::string& word);

} // namespace bufscope
