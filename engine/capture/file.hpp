// A .bufcap file: a line that gives its version, and then chunks. Each chunk is compressed alone and has a checksum, so
// a file that is cut off or still growing can be read up to its last whole chunk.
#pragma once

#include "capture/encoding.hpp"

#include <filesystem>
#include <fstream>
#include <functional>
#include <map>

namespace bufscope::capture {

inline constexpr int file_version = 1;
inline constexpr std::string_view file_signature = "bufscope capture ";
inline constexpr std::size_t max_processes = 65536;

enum class Chunk : std::uint8_t { settings, events, blob, ending };

/// Gives the descriptor of an empty file that only its owner can read. It replaces no file but a capture. Throws
/// `bad-file`.
int create_file(const std::filesystem::path& path);

class FileWriter {
public:
    /// Throws as `create_file` does.
    FileWriter(const std::filesystem::path& path, const Settings& settings);
    ~FileWriter();
    FileWriter(const FileWriter&) = delete;
    FileWriter& operator=(const FileWriter&) = delete;

    /// Processes count from 0, in the order of their first chunks of events. After a failure it writes nothing more.
    void add(Chunk kind, std::size_t process, std::string_view bytes);
    /// Empty unless writing has failed.
    const std::string& problem() const { return problem_; }

private:
    void append(std::string_view bytes);

    std::string path_, problem_;
    int descriptor_ = -1;
    std::shared_ptr<void> compressor_;
};

/// Whether a `FileWriter` of any process has this file open.
bool is_being_written(const std::filesystem::path& path);

class FileReader {
public:
    using See = std::function<void(std::size_t process, Event& event)>;

    /// Throws `bad-file` unless it starts as a capture of a version that this Bufscope knows.
    explicit FileReader(const std::filesystem::path& path);

    const Settings& settings() const { return settings_; }
    /// Gives `see` the next chunk's events, without blobs. Returns false if no whole chunk is left, for now. Throws
    /// `bad-file` at damage.
    bool read_chunk(const See& see);
    /// Set once the last chunk has been read.
    const std::optional<Ending>& ending() const { return ending_; }
    std::uint64_t position() const { return position_; }
    /// Passes the chunks up to this blob without reading their events. Only `contents` may be used afterwards.
    void skip_to_blob(std::size_t process, Id blob);
    /// The bytes of these blobs of a process, one after another. Their chunks must have been passed.
    std::string contents(std::size_t process, const std::vector<Id>& blobs);

private:
    struct Header;

    std::optional<Header> header_at(std::uint64_t position);
    /// Of the chunk whose header has just been read.
    std::string unpack(const Header& header);
    [[noreturn]] void refuse_damage(std::string_view what) const;

    std::filesystem::path path_;
    std::ifstream input_;
    std::uint64_t position_ = 0, size_ = 0;
    Settings settings_;
    std::optional<Ending> ending_;
    std::vector<Decoder> decoders_;
    std::map<std::size_t, std::vector<std::uint64_t>> blob_positions_;
};

} // namespace bufscope::capture
