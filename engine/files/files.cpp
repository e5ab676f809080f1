#include "files/files.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "files/formats.hpp"
#include "files/signatures.hpp"
#include "files/sinks.hpp"
#include "files/table.hpp"

#include <unistd.h>

namespace bufscope::files {
namespace {

/// The readers say what is wrong and where. This says in which file.
template <class Work>
auto naming_file(const std::filesystem::path& path, const Work& work) {
    try {
        return work();
    } catch (const Error& error) {
        if (error.code() == ErrorCode::cancelled) {
            throw;
        }
        refuse(error.code(), "{}: {}", quote(path.filename().string()), error.what());
    }
}

class NamedSource : public ArraySource {
public:
    NamedSource(std::filesystem::path path, std::unique_ptr<ArraySource> inner)
        : path_(std::move(path)), inner_(std::move(inner)) {}

    const ArrayInfo& info() const override { return inner_->info(); }
    Block next() override {
        return naming_file(path_, [this] { return inner_->next(); });
    }

private:
    std::filesystem::path path_;
    std::unique_ptr<ArraySource> inner_;
};

[[noreturn]] void refuse_kind(const FileKind& kind) {
    refuse(ErrorCode::bad_file, "it looks like {}: {}, or give format=raw to load its bytes", kind.name, kind.advice);
}

/// Any file can be read as raw bytes without an error, so one that looks like something else needs format=raw.
std::unique_ptr<ArraySource> open_unnamed(const std::filesystem::path& path, std::unique_ptr<InputFile> file,
                                          const ReadOptions& options) {
    // With skip=, the user knows of the header, so only what follows it is examined.
    const std::optional<FileKind> kind =
        recognise(*file, options.skip.value_or(0).bytes(options.type.value_or(Type{})));
    if (kind && !is_raw_by_name(path, *kind)) {
        refuse_kind(*kind);
    }
    return open_raw(std::move(file), options,
                    kind ? fmt::format("it looks like {}: {}", kind->name, kind->advice) : "");
}

std::unique_ptr<ArraySource> open_as(Format format, const std::filesystem::path& path, std::unique_ptr<InputFile> file,
                                     const ReadOptions& options) {
    switch (format) {
    case Format::npy:
        return open_npy(std::move(file), options);
    case Format::npz:
        return open_npz(*file, options);
    case Format::safetensors:
        return open_safetensors(std::move(file), options);
    case Format::text:
        return open_text(std::move(file), options);
    default:
        return options.format ? open_raw(std::move(file), options) : open_unnamed(path, std::move(file), options);
    }
}

/// Runs `work` on the opened file. If the file turns out to be of another kind, the error says so, since a reader can
/// only name the byte at which it gave up.
template <class Work>
auto reading_file(const std::filesystem::path& path, Format format, const Work& work) {
    auto file = std::make_unique<InputFile>(path);
    return naming_file(path, [&] {
        if (file->size() == 0) {
            refuse(ErrorCode::bad_file, "the file is empty, and a buffer needs at least one element");
        }
        const std::optional<FileKind> kind = format == Format::raw ? std::nullopt : recognise(*file);
        if (kind == lfs_pointer) {
            refuse_kind(*kind); // Its last line could pass for a table.
        }
        try {
            return work(std::move(file));
        } catch (const Error& error) {
            const bool unread = error.code() == ErrorCode::bad_file || error.code() == ErrorCode::too_large;
            if (unread && kind && kind->format != format) {
                refuse_kind(*kind);
            }
            throw;
        }
    });
}

/// Saving raw bytes over a model or an archive would destroy its other arrays.
void require_no_archive(const std::filesystem::path& path) {
    if (std::error_code ignored; !is_regular_file(path, ignored) || ::access(path.c_str(), R_OK) != 0) {
        return;
    }
    InputFile old(path);
    if (const std::optional<FileKind> kind = recognise(old); kind && kind->archive && !is_raw_by_name(path, *kind)) {
        refuse(ErrorCode::bad_file, "{} is {}, and saving would replace all that it holds: choose another name",
               quote(path.string()), kind->name);
    }
}

} // namespace

std::unique_ptr<ArraySource> open_array(const std::filesystem::path& path, const LoadOptions& options, bool preview) {
    const Format format = format_to_load(path, options);
    const auto open = [&](std::unique_ptr<InputFile> file) {
        return open_as(format, path, std::move(file), {options, preview});
    };
    return std::make_unique<NamedSource>(path, reading_file(path, format, open));
}

std::vector<std::string> list_parts(const std::filesystem::path& path, const LoadOptions& options) {
    const Format format = format_to_load(path, options);
    return reading_file(path, format, [&](const std::unique_ptr<InputFile>& file) {
        switch (format) {
        case Format::npz:
            return list_npz(*file);
        case Format::safetensors:
            return list_safetensors(*file);
        case Format::text:
            return find_heading(*file, {options}).names;
        default:
            return std::vector<std::string>();
        }
    });
}

std::string read_start(const std::filesystem::path& path, std::size_t bytes) {
    return InputFile(path).text(0, bytes);
}

std::unique_ptr<ArraySink> create_array(const std::filesystem::path& path, const ArrayInfo& info,
                                        const SaveOptions& options, const std::string& name) {
    const Format format = format_of(path);
    const bool big_endian = options.endian == std::endian::big;
    if (format == Format::npz) {
        refuse(ErrorCode::unsupported, "an .npz archive can be loaded but not saved: save as .npy or .safetensors");
    }
    if (options.array && format != Format::safetensors) {
        refuse(ErrorCode::bad_value, "array= names a tensor in a .safetensors file: leave it out");
    }
    if (big_endian && (format == Format::text || format == Format::safetensors || !info.dtype.empty())) {
        refuse(ErrorCode::bad_value, "endian=big is for plain numbers in a raw or .npy file: leave it out");
    }
    if (format == Format::text) {
        return create_text(path, info, options);
    }
    if (format == Format::safetensors) {
        return create_safetensors(path, info, options, options.array.value_or(name));
    }
    if (format == Format::raw && options.overwrite) {
        require_no_archive(path);
    }
    return std::make_unique<FileSink>(path, info, options, format == Format::npy ? npy_header(info, big_endian) : "");
}

} // namespace bufscope::files
