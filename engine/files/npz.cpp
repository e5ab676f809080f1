// A zip archive of .npy files.
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/trace.hpp"
#include "files/directory.hpp"
#include "files/formats.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zip.h>

#include <algorithm>
#include <cstdio>

namespace bufscope::files {
namespace {

/// Deflate cannot do better, so a member that claims more is lying.
constexpr std::uint64_t max_expansion = 1032;

struct Archive {
    explicit Archive(const InputFile& file) : bytes(file.size()) {
        const int own = ::fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 0);
        int code = 0;
        zip.reset(zip_fdopen(own, 0, &code));
        if (!zip) {
            ::close(own);
            zip_error_t error;
            zip_error_init_with_code(&error, code);
            const std::string cause = zip_error_strerror(&error);
            zip_error_fini(&error);
            refuse(ErrorCode::bad_file, "no archive's directory ends at byte {}: it is cut off or no .npz file ({})",
                   bytes, cause);
        }
        const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(zip.get(), 0));
        for (zip_uint64_t index = 0; index < count; ++index) {
            const char* name = zip_get_name(zip.get(), index, 0);
            if (const std::string text = name != nullptr ? name : "";
                to_lower(text).ends_with(".npy") && !text.starts_with("__MACOSX/")) {
                // Of two members with one name, NumPy reads the later.
                const std::size_t place = names.add(text.substr(0, text.size() - 4));
                indexes.resize(names.all().size());
                indexes[place] = index;
            }
        }
    }

    std::unique_ptr<zip_t, void (*)(zip_t*)> zip{nullptr, zip_discard};
    std::uint64_t bytes;
    ArrayNames names;
    std::vector<zip_uint64_t> indexes;
};

class ArchiveMember : public Input {
public:
    ArchiveMember(std::shared_ptr<Archive> archive, zip_uint64_t index) : archive_(std::move(archive)) {
        if (zip_stat_index(archive_->zip.get(), index, 0, &facts_) == 0) {
            file_.reset(zip_fopen_index(archive_->zip.get(), index, 0));
        }
        if (!file_) {
            refuse(ErrorCode::bad_file, "the array cannot be opened: {}", zip_strerror(archive_->zip.get()));
        }
        const bool stored = facts_.comp_method == ZIP_CM_STORE;
        if (!stored && facts_.comp_method != ZIP_CM_DEFLATE) {
            refuse(ErrorCode::bad_file, "the array is packed by method {}, which NumPy does not use: unzip it first",
                   facts_.comp_method);
        }
        if (facts_.comp_size > archive_->bytes || facts_.size / (stored ? 1 : max_expansion) > facts_.comp_size) {
            refuse(ErrorCode::bad_file, "the directory claims {} B packed into {} B, in an archive of {} B",
                   facts_.size, facts_.comp_size, archive_->bytes);
        }
    }

    std::uint64_t size() const override { return facts_.size; }
    bool seeks() const override { return facts_.comp_method == ZIP_CM_STORE; }

    void read(std::uint64_t offset_bytes, std::span<std::byte> target) override {
        if (offset_bytes != position_ &&
            zip_fseek(file_.get(), static_cast<zip_int64_t>(offset_bytes), SEEK_SET) != 0) {
            fail(zip_file_strerror(file_.get()));
        }
        for (position_ = offset_bytes; !target.empty();) {
            const zip_int64_t count = zip_fread(file_.get(), target.data(), target.size());
            if (count <= 0) {
                fail(count == 0 ? "it ends early" : zip_file_strerror(file_.get()));
            }
            position_ += static_cast<std::uint64_t>(count);
            target = target.subspan(static_cast<std::size_t>(count));
        }
        summed_ = offset_bytes <= summed_ ? std::max(summed_, position_) : summed_;
    }

    /// libzip compares the checksum at the end, if it has seen every byte in order.
    void verify() override {
        while (summed_ < size()) {
            checkpoint(summed_, size());
            text(summed_, block_bytes);
        }
        std::byte beyond{};
        if (const zip_int64_t count = zip_fread(file_.get(), &beyond, 1); count != 0) {
            fail(count > 0 ? "it is longer than the directory says" : zip_file_strerror(file_.get()));
        }
    }

private:
    [[noreturn]] void fail(const char* cause) const {
        refuse(ErrorCode::bad_file, "{} is damaged at or before its byte {}: {}", quote(facts_.name), position_, cause);
    }

    std::shared_ptr<Archive> archive_;
    zip_stat_t facts_{};
    std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_{nullptr, zip_fclose};
    std::uint64_t position_ = 0, summed_ = 0;
};

} // namespace

std::vector<std::string> list_npz(const InputFile& file) {
    return read_directory<Archive>(file)->names.all();
}

std::unique_ptr<ArraySource> open_npz(const InputFile& file, const ReadOptions& options) {
    std::shared_ptr<Archive> archive = read_directory<Archive>(file);
    std::optional<std::string> wanted = options.array;
    if (wanted && wanted->ends_with(".npy") && !archive->names.find(*wanted)) {
        wanted->resize(wanted->size() - 4); // NumPy takes both spellings.
    }
    const zip_uint64_t index = archive->indexes[archive->names.choose(wanted)];
    return open_npy(std::make_unique<ArchiveMember>(std::move(archive), index), options);
}

} // namespace bufscope::files
