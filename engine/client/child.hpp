#pragma once

#include "client/transport.hpp"

#include <deque>
#include <mutex>

namespace bufscope {

/// A program whose standard input and output carry the bytes. What it prints on standard error is passed on to ours.
/// Destroying it ends the program.
class Child : public Transport {
public:
    struct Plan {
        std::string title; ///< For messages, such as "the worker".
        std::vector<std::string> arguments;
        std::vector<std::string> environment;
        std::vector<std::pair<int, int>> descriptors = {}; ///< Each of ours, and the number that it inherits it as.
        /// A launcher may ask for a password at the terminal, and gets time to hand back what it holds. A worker has a
        /// process group of its own, and is killed with all that its drivers have started.
        bool is_launcher = false;
        /// It is never killed, since it has the user's program to see to. It only loses its pipe.
        bool lives_on = false;
    };

    /// Throws `crashed` if the program cannot be started.
    explicit Child(Plan plan);
    ~Child() override;

    void put(wire::Bytes bytes) override;
    std::optional<std::span<const std::uint8_t>> take(std::chrono::milliseconds timeout) override;
    void wake() override;
    Ending stop() override;
    /// It has not yet taken all that it was sent.
    bool has_backlog() const;
    /// The last that it printed on standard error. Only for the thread that calls `take`.
    const std::string& output() const { return output_; }
    int process_id() const override { return id_; }

    static std::vector<std::string> own_environment();

private:
    void flush();
    void pass_on_output();
    std::optional<int> await_exit(std::chrono::milliseconds timeout) const;

    std::string title_;
    bool is_launcher_, lives_on_;
    int id_ = 0;
    int socket_ = -1;
    int waker_ = -1;
    int output_pipe_ = -1;
    std::string output_;
    std::optional<Ending> ending_;
    wire::Bytes incoming_ = wire::Bytes(1 << 18);
    mutable std::mutex mutex_;
    std::deque<wire::Bytes> outgoing_;
    std::size_t sent_ = 0; ///< Of the first of those.
};

} // namespace bufscope
