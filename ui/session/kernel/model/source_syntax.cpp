#include "session/kernel/model/source_syntax.hpp"

#include <QHash>
#include <QRegularExpression>

#include <ranges>

namespace bufscope::ui {
namespace {

using SourceSort = SyntaxSpan::Sort;
using WordSorts = QHash<QString, SourceSort>;

void add_words(WordSorts& sorts, SourceSort sort, const QString& words) {
    for (const QString& word : words.split(' ')) {
        sorts[word] = sort;
    }
}

WordSorts words_of(Language language) {
    WordSorts sorts;
    add_words(sorts, SourceSort::keyword,
              "break case const continue default do else enum extern false for goto if inline restrict return sizeof "
              "static struct switch true typedef union volatile while __attribute__");
    add_words(sorts, SourceSort::type, "bool void signed unsigned size_t ptrdiff_t intptr_t uintptr_t");
    for (const QString& scalar : QString("char uchar short ushort int uint long ulong half float double").split(' ')) {
        for (const char* lanes : {"", "2", "3", "4", "8", "16"}) {
            sorts[scalar + lanes] = SourceSort::type;
        }
    }
    if (language == Language::cuda) {
        add_words(sorts, SourceSort::keyword,
                  "alignas auto class const_cast constexpr namespace nullptr operator private public reinterpret_cast "
                  "static_assert static_cast template this typename using __restrict__ __align__");
        add_words(sorts, SourceSort::type,
                  "dim3 __half int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t");
        add_words(sorts, SourceSort::qualifier,
                  "__global__ __device__ __host__ __shared__ __constant__ __forceinline__ __launch_bounds__");
        add_words(
            sorts, SourceSort::builtin,
            "threadIdx blockIdx blockDim gridDim warpSize __syncthreads __syncwarp __threadfence __ldg atomicAdd "
            "atomicSub atomicExch atomicMin atomicMax atomicInc atomicDec atomicCAS atomicAnd atomicOr atomicXor");
    } else {
        add_words(sorts, SourceSort::type,
                  "sampler_t event_t image1d_t image2d_t image3d_t image1d_array_t image2d_array_t");
        for (const char* word : {"kernel", "global", "local", "constant", "private", "read_only", "write_only"}) {
            sorts[word] = sorts[QString("__") + word] = SourceSort::qualifier;
        }
        add_words(sorts, SourceSort::builtin,
                  "get_global_id get_local_id get_group_id get_global_size get_local_size get_num_groups get_work_dim "
                  "get_global_offset barrier work_group_barrier mem_fence CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE "
                  "atomic_add atomic_sub atomic_xchg atomic_min atomic_max atomic_inc atomic_dec atomic_cmpxchg "
                  "atomic_and atomic_or atomic_xor");
    }
    return sorts;
}

/// Follows the tokens, and notes the name of each kernel: the last name before a bracket that is not an attribute's.
class EntryFinder {
public:
    void take(QStringView word, SourceOutline& outline) {
        // Many a CUDA kernel is called `kernel`.
        const bool cuda = word == u"__global__", opencl = word == u"__kernel" || (word == u"kernel" && !seeking_);
        if (cuda || opencl) {
            seeking_ = cuda ? Language::cuda : Language::opencl;
            has_void_ = false;
            depth_ = 0;
        } else if (word == u"(" && seeking_ && depth_ == 0 && has_void_ && !last_.startsWith(u"__")) {
            outline.language = outline.entries.isEmpty() || outline.language == seeking_ ? seeking_ : std::nullopt;
            outline.entries.push_back(last_.toString());
            seeking_.reset();
        } else if (word == u";" || word == u"{") {
            seeking_.reset();
        }
        has_void_ = has_void_ || word == u"void";
        depth_ += word == u"(" ? 1 : word == u")" ? -1 : 0;
        last_ = word;
    }

private:
    std::optional<Language> seeking_;
    bool has_void_ = false;
    int depth_ = 0;
    QStringView last_;
};

} // namespace

std::vector<SyntaxSpan> syntax_spans(QStringView line, Language language, bool& in_comment) {
    static const WordSorts cuda = words_of(Language::cuda), opencl = words_of(Language::opencl);
    static const QRegularExpression next(R"((//.*|/\*)|(^\s*#\s*\w+)|("(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?))"
                                         R"(|(\.?\d(?:[eEpP][-+]|[\w.])*+)|(\w+)|\S)");
    static constexpr std::array sorts{SourceSort::sign, SourceSort::comment, SourceSort::directive,
                                      SourceSort::text, SourceSort::number,  SourceSort::name};
    std::vector<SyntaxSpan> tokens;
    const auto take_comment = [&](qsizetype start, qsizetype inside) {
        const qsizetype close = line.indexOf(u"*/", inside);
        in_comment = close < 0;
        const qsizetype end = in_comment ? line.size() : close + 2;
        tokens.push_back({SourceSort::comment, start, end - start});
        return end;
    };
    // The first match has checked the line's encoding, which would otherwise cost its length for each token.
    QRegularExpression::MatchOptions options;
    for (qsizetype at = in_comment ? take_comment(0, 0) : 0; at < line.size();) {
        const QRegularExpressionMatch found = next.match(line, at, QRegularExpression::NormalMatch, options);
        options = QRegularExpression::DontCheckSubjectStringMatchOption;
        if (!found.hasMatch()) {
            break;
        }
        at = found.capturedEnd();
        if (found.capturedView() == u"/*") {
            at = take_comment(found.capturedStart(), at);
            continue;
        }
        SourceSort sort = sorts.at(static_cast<std::size_t>(found.lastCapturedIndex()));
        if (sort == SourceSort::name) {
            sort = (language == Language::cuda ? cuda : opencl).value(found.captured(), sort);
        }
        tokens.push_back({sort, found.capturedStart(), found.capturedLength()});
    }
    return tokens;
}

void LineMap::add(int row, int line, const QString& file) {
    stretches_.push_back({row + 1, line,
                          file.isEmpty()      ? stretches_.back().file
                          : file == u"kernel" ? ""
                                              : file.toStdString()});
}

int LineMap::row_of(std::string_view file, std::uint32_t line) const {
    std::int64_t end = INT_MAX;
    for (const Stretch& stretch : std::views::reverse(stretches_)) {
        const std::int64_t row = std::int64_t{line} - stretch.first_line + stretch.first_row;
        if (stretch.file == file && row >= stretch.first_row && row < end) {
            return static_cast<int>(row);
        }
        end = stretch.first_row - 1;
    }
    return 0;
}

int LineMap::line_at(int row) const {
    const auto next = std::ranges::upper_bound(stretches_, row, {}, &Stretch::first_row);
    if (next == stretches_.begin() || (next != stretches_.end() && next->first_row == row + 1)) {
        return 0;
    }
    return std::prev(next)->first_line + row - std::prev(next)->first_row;
}

SourceOutline outline_source(const QString& source) {
    static const QRegularExpression line_directive(R"re(^#line (\d{1,8})(?: "(.*)")?\s*$)re");
    static const QString opening = "([{", closing = ")]}";
    SourceOutline outline;
    EntryFinder finder;
    std::array<int, 3> open{};
    bool in_comment = false;
    int row = 0;
    for (const QStringView line : QStringView(source).split('\n')) {
        ++row;
        if (const auto found = line_directive.match(line); found.hasMatch() && !in_comment) {
            outline.lines.add(row, found.captured(1).toInt(), found.captured(2));
        }
        const qsizetype line_start = outline.code.size();
        for (const SyntaxSpan& token : syntax_spans(line, Language::opencl, in_comment)) {
            if (token.sort == SourceSort::comment) {
                continue;
            }
            const QStringView word = line.mid(token.start, token.length);
            outline.code.resize(line_start + token.start, ' ');
            outline.code += word;
            finder.take(word, outline);
            for (int pair = 0; pair < 3 && token.sort == SourceSort::sign; ++pair) {
                open.at(static_cast<std::size_t>(pair)) += word[0] == opening[pair]   ? 1
                                                           : word[0] == closing[pair] ? -1
                                                                                      : 0;
            }
        }
        outline.code += '\n';
    }
    while (outline.code.endsWith('\n')) {
        outline.code.chop(1);
    }
    outline.entries.removeDuplicates();
    outline.closed = !in_comment && open == std::array<int, 3>{};
    return outline;
}

} // namespace bufscope::ui
