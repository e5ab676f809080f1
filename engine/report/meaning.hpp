// What results mean, in plain sentences. They come from the points alone, so a saved report has them too.
#pragma once

#include "report/run.hpp"

namespace bufscope::report {

/// What the sound points show. Two figures count as different only beyond their spread.
std::vector<std::string> meaning_of(const Section& section);

/// Wrong data, skips, and the notes that cast doubt on figures.
std::vector<std::string> cautions_of(const Section& section);

} // namespace bufscope::report
