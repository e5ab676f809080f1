// Where the commands of a replay go: to a device, or into a script.
#pragma once

#include "check/blocking_client.hpp"

namespace bufscope::replay {

class Sink {
public:
    Sink() = default;
    virtual ~Sink() = default;
    Sink(const Sink&) = delete;
    Sink& operator=(const Sink&) = delete;

    /// Throws the command's failure.
    virtual void run(Command command) = 0;
    /// Makes a buffer of these bytes on the host.
    virtual void hold(const std::string& name, std::string_view bytes) = 0;
    /// Reads a range. Only a device gives the bytes.
    virtual std::string receive(const std::string& range, std::uint64_t bytes) = 0;

    void write(const std::string& range, std::string_view bytes);
};

/// A command that takes the driver's own call, as the program did.
Command by_driver(std::string op, std::vector<std::string> arguments);
inline std::span<const std::byte> bytes_in(std::string_view text) {
    return std::as_bytes(std::span(text));
}
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Thrown when a driver crashes or hangs.
struct Lost {
    Failure failure;
    std::string op;
    const DeviceInfo* device = nullptr;
};

/// A fresh worker.
class DeviceSink final : public Sink {
public:
    /// Files' paths start at `folder`, where it also keeps its own.
    DeviceSink(const check::RunContext& context, const DeviceInfo& device, std::filesystem::path folder)
        : device_(device), folder_(std::move(folder)), worker_(context, device) {}

    /// Leaves the command as it ran: by another route if the driver has no call for it, and unchecked if it is a launch
    /// that breaks one of Bufscope's rules, which a driver may not have. Throws `Lost`.
    Result attempt(Command& command);
    void run(Command command) override { checked(std::move(command)); }
    void hold(const std::string& name, std::string_view bytes) override;
    std::string receive(const std::string& range, std::uint64_t bytes) override;

    /// As the driver's compiler has them, with typedefs resolved.
    const std::vector<KernelParameter>& parameters(const std::string& kernel);
    /// The rule that the last command broke, if the driver took it all the same.
    const std::string& broken_rule() const { return broken_rule_; }

private:
    Result checked(Command command);

    const DeviceInfo& device_;
    std::filesystem::path folder_;
    check::BlockingClient worker_;
    std::string broken_rule_;
    std::map<std::string, std::vector<KernelParameter>> parameters_;
};

class ScriptSink final : public Sink {
public:
    /// The host buffer that holds what was last received.
    static constexpr const char* received = "seen";
    static constexpr std::uint64_t max_inline_bytes = 16 << 20;

    /// Data goes into files in `folder`, or without one into the script itself.
    explicit ScriptSink(std::filesystem::path folder = {}) : folder_(std::move(folder)) {}

    void run(Command command) override { commands.push_back(std::move(command)); }
    void hold(const std::string& name, std::string_view bytes) override;
    std::string receive(const std::string& range, std::uint64_t bytes) override;

    /// Puts a comment above the next command.
    void remark(std::string comment) { remarks_.emplace(commands.size(), std::move(comment)); }
    /// The script as a file under a comment. `lines` gets each command's line.
    std::string text(const std::string& comment, std::vector<std::size_t>& lines) const;

    std::vector<Command> commands;
    std::vector<std::string> files; ///< The names of those that it has written.

private:
    std::filesystem::path folder_;
    std::multimap<std::size_t, std::string> remarks_;
    std::uint64_t inline_bytes_ = 0;
    bool has_received_ = false;
};

} // namespace bufscope::replay
