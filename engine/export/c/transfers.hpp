// Moving bytes between any two kinds of memory, with or without gaps.
#pragma once

#include "export/c/queues.hpp"

namespace bufscope::code {

/// Bytes to be moved, in their order.
struct Span {
    Place start; ///< Of the memory that the footprints count from.
    /// The same place in its allocation. PoCL 3.1 crashes if a block or an image is copied to or from a sub-buffer.
    Place start_for_blocks;
    std::uint64_t room_bytes = 0; ///< From there to the allocation's end; 0 for an array of the program's own.
    std::vector<Footprint> footprints;
    Access host_access = Access::read_write;
    std::optional<ImageInfo> image = {};

    static Span of(const Operand& operand) { return of(operand, operand.part.footprints()); }
    /// The footprints count from the start of the operand's root allocation.
    static Span of(const Operand& operand, std::vector<Footprint> footprints);
    static Span in(const Object& object, std::uint64_t offset_bytes, std::uint64_t bytes);
    /// An array of the program's own.
    static Span of_array(const std::string& array, std::uint64_t bytes);
    std::uint64_t bytes() const;
    bool is_run() const { return footprints.size() == 1 && footprints[0].repeats.empty(); }
};

class Transfers {
public:
    Transfers(Listing& listing, Api& api, Queues& queues) : out_(listing), api_(api), queues_(queues) {}

    bool is_one_call(const Span& from, const Span& to) const;
    /// It takes a few calls, however many gaps the two have.
    void copy(const Enqueue& how, const Span& from, const Span& to);
    /// From an array of the program's own, to all of the operand.
    void store(const Enqueue& how, const std::string& array, const Operand& to);
    /// A pointer to the operand's lanes on the host: to a copy, unless they are there already.
    std::string fetch(const Enqueue& how, const Operand& from, const std::string& name);

private:
    /// Rows of equal width.
    struct Rows {
        Strip from, to;
    };

    bool takes_single_rows(const Span& a, const Span& b) const;
    bool is_scattered(const Span& span, const Span& other) const;
    std::vector<Rows> rows_between(const Span& from, const Span& to) const;
    void copy_rows(const Enqueue& how, const Span& from, const Span& to, const Rows& move);
    void copy_scattered(const Enqueue& how, const Span& spread, const Span& packed, bool scatters);

    // images.cpp
    /// The regions on both sides, if image calls copy straight from one to the other.
    static std::optional<std::array<PixelRegions, 2>> paired_regions(const Span& from, const Span& to);
    void copy_pixels(const Enqueue& how, const Span& from, const Span& to);

    Listing& out_;
    Api& api_;
    Queues& queues_;
};

} // namespace bufscope::code
