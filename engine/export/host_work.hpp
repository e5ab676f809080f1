// The work that every target does on the host, in code that is both C and C++. An array is the name of a pointer to
// lanes of their `c_type`.
#pragma once

#include "export/listing.hpp"
#include "export/outline.hpp"

namespace bufscope::code {

std::uint64_t lanes_in(const outline::Part& part);
/// The arguments after the first.
Lanes values_of(const Command& command, Type type);
/// Empty unless a kernel's argument is such as u32:7.
std::optional<std::pair<Type, Lanes>> typed_value(const std::string& text);
Grid grid_of(const Command& command);
std::uint64_t pause_of(const Command& command);
/// That of `seed=`. A script without one takes any.
std::uint64_t seed_of(const Command& command);
/// Defines the text of a `kernel` command, and gives its name.
std::string kernel_source(Listing& out, const Command& command);

/// An array that is freed at the paragraph's end.
std::string temporary_array(Listing& out, const std::string& name, Scalar scalar, const std::string& allocation);
std::string converted(Listing& out, const std::string& array, Scalar from, Scalar to, std::uint64_t lanes);
std::string generated(Listing& out, const Command& command, const outline::Part& range);
void show_values(Listing& out, const std::string& range, const outline::Part& part, const std::string& array);

/// The ranges of `stats`, `histogram`, `find` or `compare`.
std::vector<outline::Part> analysed_parts(const outline::Outline& outline, const Command& command);
/// `fetch` gives the array of one of the parts.
void analyse(Listing& out, const Command& command, std::span<const outline::Part> parts,
             const std::function<std::string(std::size_t)>& fetch);

/// `load` and `save`. It remembers what has been saved, since that is not yet there to be looked at.
class Files {
public:
    struct Source {
        ArrayInfo info;
        std::string path;
        std::uint64_t file_bytes = 0, offset_bytes = 0;
        bool big_endian = false;
        /// For a format that the program cannot read by itself.
        std::optional<Lanes> contents = {};
    };

    Source inspect(const Command& command) const;
    static std::string load(Listing& out, const Source& source);
    void save(Listing& out, const Command& command, const outline::Part& range, std::string array);

private:
    std::map<std::string, Source> saved_;
};

} // namespace bufscope::code
