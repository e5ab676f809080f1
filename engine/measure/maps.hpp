// A map for reading in its three steps, for `transfer`.
#pragma once

#include "measure/bench.hpp"
#include "measure/figures.hpp"

namespace bufscope::measure {

enum class MapPart { map, touch, unmap, map_and_unmap };

class MapCycles {
public:
    /// Measures maps of `mapped`, which gets the bytes of `source` before each. `expected` has them on the host, and
    /// `spare` is pinned memory to read into.
    MapCycles(Bench& bench, const AnyBuffer& mapped, const AnyBuffer& source, const AnyBuffer& expected,
              const AnyBuffer& spare);

    Load take(Bench& bench, Measurement& point, MapPart part) const;

private:
    Steps steps_;
    Report report_;
    bool verified_ = true;
};

} // namespace bufscope::measure
