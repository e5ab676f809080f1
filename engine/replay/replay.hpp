// Runs a capture again without its program, and finds the command that goes wrong. See docs/replay.md.
#pragma once

#include "capture/events.hpp"
#include "client/discovery.hpp"
#include "language/result.hpp"

#include <stop_token>

namespace bufscope::replay {

/// A float may be atol + rtol·abs(reference) away from its reference.
struct Tolerance {
    double atol = 0, rtol = 0;
};

struct Request {
    std::filesystem::path file;
    /// Any spelling. If it is empty: $BUFSCOPE_DEVICE, the device that the program used, or the first OpenCL device.
    std::string device = {};
    /// A second device, whose bytes are the reference instead of the capture's.
    std::string against = {};
    Tolerance tolerance = {};
    /// For the script and the C file. It is made only if there is a difference.
    std::filesystem::path folder = "bufscope-replay";
};

/// Something that was not replayed or not compared. A replay with any of these is no pass.
struct Omission {
    std::string reason;
    std::uint64_t commands = 0; ///< 0 if it concerns the whole capture.
    std::string place = {};     ///< Of the first of them in the program.
};

struct Difference {
    /// `other_launch` is only between two captures: they launch different kernels, or one has ended.
    enum class Kind { wrong_bytes, crash, hang, other_launch };

    Kind kind = Kind::wrong_bytes;
    std::uint64_t process = 0, command = 0; ///< Each counts from 0.
    std::string op;                         ///< As a script names it.
    std::string call, kernel;               ///< The program's.
    capture::Stack stack;
    std::string device;
    std::string summary; ///< One sentence, without its place.

    // For wrong bytes.
    std::string buffer, parameter; ///< Its name in the script, and in the kernel if it has one.
    std::uint64_t differing = 0;   ///< Values where the type is known, and otherwise bytes. 0 from checksums.
    std::uint64_t first_byte = 0;
    std::string type, expected, actual; ///< Of the first that differs. The type is empty if it is not known.

    std::filesystem::path script, reproducer; ///< Each is empty if there is none, and a note says why.
    std::string build_command;
    std::uint64_t kept_commands = 0; ///< How many of the program's commands the script has.
};

struct Outcome {
    DeviceInfo device;
    std::optional<DeviceInfo> against;
    std::uint64_t commands = 0; ///< Those of the program that ran, up to the one that showed a difference.
    std::uint64_t compared_bytes = 0;
    std::optional<Difference> difference;
    std::vector<Omission> omissions;
    std::vector<std::string> notes;

    /// Repeats of a reason are counted.
    void omit(const std::string& reason, std::uint64_t count = 0, const std::string& place = "");
    void note(const std::string& text);
};

/// It starts and ends its own workers. Throws for a file that is not a capture with contents, and for a device that is
/// missing or does not start.
Outcome run(const WorkerSettings& settings, const Discovery& discovery, const Request& request,
            const std::stop_token& stop = {});

/// A capture's commands with their data, and with an `expect` for all that the program read.
struct Exported {
    std::vector<Command> commands;
    std::vector<std::size_t> lines; ///< Of each in `script`.
    std::string comment;            ///< For the top of the file.
    std::string script;             ///< The commands as a file, under that comment.
};

/// Throws if any part of the capture cannot be expressed.
Exported export_capture(const std::filesystem::path& file);

/// One launch with its inputs: the one with this number, or else the first that made a NaN. The data goes into the
/// script itself. Throws if there is no such launch, or it cannot be expressed.
Exported export_launch(const std::filesystem::path& file, std::optional<std::uint64_t> launch);
/// The same as a script and its data files, of any size, in a folder. It replaces no file. Gives the script's path.
std::filesystem::path save_launch(const std::filesystem::path& file, std::optional<std::uint64_t> launch,
                                  const std::filesystem::path& folder);

} // namespace bufscope::replay
