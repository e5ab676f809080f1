// `load` and `save`. A header is read or made at export, so the program needs no parser.
#pragma once

#include "export/listing.hpp"
#include "model/outline.hpp"

namespace bufscope::code {

/// It remembers what has been saved, since that is not yet there to be looked at.
class Files {
public:
    /// Where a program gets a file's values: from the file where it can, from its own text, or from a generator.
    enum class Data { read, carried, generated };

    struct Source {
        ArrayInfo info;
        std::string path;
        std::uint64_t file_bytes = 0, offset_bytes = 0;
        bool big_endian = false;
        std::optional<Lanes> contents = {};     ///< If the program carries the values.
        std::optional<std::uint64_t> seed = {}; ///< If it generates others in their place.
    };

    explicit Files(Data data) : data_(data) {}

    Source inspect(const op::Load& load, std::uint64_t seed) const;
    /// Refuses a file that is there, unless the command may replace it.
    void require_writable(const op::Save& save) const;
    void note_saved(const op::Save& save, const outline::Part& range);

private:
    Data data_;
    std::map<std::string, Source> saved_;
};

/// Gives the array that holds the values.
std::string load_file(Listing& out, const Files::Source& source);
void save_file(Listing& out, const op::Save& save, const outline::Part& range, std::string array);

} // namespace bufscope::code
