// What saving has in common in every format.
#include "files/sinks.hpp"

#include "core/errors.hpp"
#include "core/values.hpp"

namespace bufscope::files {

FileSink::FileSink(const std::filesystem::path& path, const ArrayInfo& info, const SaveOptions& options,
                   std::string_view header)
    : file_(path, options.overwrite), missing_bytes_(StoredArray{Dtype::of(info.type), info.shape}.bytes()),
      swapped_lane_bytes_(options.endian == std::endian::big ? info.type.lane_bytes() : 0) {
    file_.write(header);
}

void FileSink::encode(std::span<const std::byte> bytes) {
    if (swapped_lane_bytes_ != 0) {
        swapped_.assign(bytes.begin(), bytes.end());
        swap_lanes(swapped_, swapped_lane_bytes_);
        bytes = swapped_;
    }
    file_.write(bytes);
}

void FileSink::write(std::span<const std::byte> bytes) {
    if (bytes.size() > missing_bytes_) {
        refuse(ErrorCode::bad_file, "the worker sent more than the array that it announced");
    }
    missing_bytes_ -= bytes.size();
    encode(bytes);
}

void FileSink::commit() {
    if (!has_all()) {
        refuse(ErrorCode::bad_file, "the worker sent {} B less than the array that it announced", missing_bytes_);
    }
    finish();
    file_.commit();
}

} // namespace bufscope::files
