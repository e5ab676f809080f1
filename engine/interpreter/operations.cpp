// The commands that move bytes.
#include "interpreter/operations.hpp"
#include "core/conversion.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/values.hpp"
#include "memory/allocate.hpp"

#include <random>

namespace bufscope {
namespace {

constexpr std::uint64_t max_read_bytes = 64 << 20;

/// A target with an explicit end must match the data. Without one it only needs the room.
void check_fit(const Call& call, const std::string& text, const NamedRange& target, std::uint64_t bytes) {
    const std::uint64_t count = divide_up(bytes, target.part.type().bytes());
    const std::string& name = target.range.name;
    if (target.range.has_end() && bytes != target.part.size_bytes()) {
        refuse(ErrorCode::out_of_range,
               "{} has {} elements ({} B), but {} holds {} ({} B): make them equal, or write {}[{}:]", call.command.op,
               count, bytes, quote(text), target.part.size(), target.part.size_bytes(), name, target.first);
    }
    if (count > target.part.size()) {
        const std::uint64_t size = target.whole.size();
        refuse(ErrorCode::out_of_range, "{} needs {} elements at {}[{}:], but {} has {}: {}", call.command.op, count,
               name, target.first, name, size,
               count <= size ? fmt::format("start at {} or earlier", size - count) : "use a larger buffer");
    }
}

void run_write(Call& call) {
    const NamedRange target = call.range(call.argument(0));
    const std::optional<std::string> from = call.command.option("from");
    if (from.has_value() == !call.arguments_from(1).empty()) {
        refuse(ErrorCode::syntax, "write takes either values or from=RANGE");
    }
    if (from) {
        const AnyBuffer source = call.range(*from).part;
        check_fit(call, call.argument(0), target, source.size_bytes());
        call.ran(write(target.part, source, call.how()));
        return;
    }
    const auto bytes =
        std::make_shared<std::vector<std::byte>>(parse_values(target.part.type(), call.arguments_from(1)));
    check_fit(call, call.argument(0), target, bytes->size());
    const AnyBuffer source = detail::borrow_host(*bytes, target.part.type());
    detail::Piece(source).allocation().underlying = bytes;
    call.ran(write(target.part, source, call.how()));
}

void run_read(Call& call) {
    const AnyBuffer source = call.range(call.argument(0)).part;
    if (const std::optional<std::string> into = call.command.option("into")) {
        const NamedRange target = call.range(*into);
        check_fit(call, *into, target, source.size_bytes());
        call.ran(read(source, target.part, call.how()));
        return;
    }
    check_read_size(source.size_bytes());
    const auto bytes = std::make_shared<std::vector<std::byte>>(source.size_bytes());
    const AnyBuffer target = detail::borrow_host(*bytes, source.type());
    detail::Piece(target).allocation().underlying = bytes;
    call.ran(read(source, target, call.how()));
    if (!call.dry_run) {
        call.take_values = [bytes, type = source.type()] { return Values{type, std::move(*bytes)}; };
    }
}

void run_map(Call& call) {
    call.names.buffers.require_unused(call.argument(0));
    const NamedRange range = call.range(call.argument(1));
    const auto mapping = std::make_shared<Mapping>(range.part, parse_map_mode(call.argument(2)), call.how());
    call.ran(mapping->event());
    call.name_buffer(call.argument(0), {mapping->buffer(), BufferInfo::Role::mapping, range.range.name, mapping});
}

void run_unmap(Call& call) {
    const std::string& name = call.argument(0);
    const NamedBuffer named = call.names.buffers.at(name);
    if (!named.mapping) {
        refuse(ErrorCode::bad_value, "{} is no mapping: unmap takes the name that map was given", name);
    }
    try {
        call.ran(named.mapping->unmap(call.how()));
    } catch (const Error&) {
        if (detail::Piece(named.buffer).allocation().unmapped) {
            call.names.buffers.erase(name); // It failed, but it was not refused.
            call.failed_after_running = true;
        }
        throw;
    }
    if (!call.dry_run) {
        call.names.buffers.erase(name);
    }
}

void run_fill(Call& call) {
    const AnyBuffer target = call.range(call.argument(0)).part;
    call.ran(fill_bytes(target, parse_values(target.type(), call.arguments_from(1)), call.how()));
}

void run_generate(Call& call) {
    const Data data = call.argument(1) == "iota"     ? Data::iota
                      : call.argument(1) == "random" ? Data::random
                                                     : Data::address;
    if (data == Data::random && !call.command.option("seed")) {
        call.command.set_option("seed", std::to_string(std::random_device{}()));
    }
    const std::uint64_t seed = parse_count(call.command.option("seed").value_or("0"));
    call.ran(generate(call.range(call.argument(0)).part, data, seed, call.how()));
    if (data == Data::random && !call.dry_run) {
        call.result.summary += fmt::format(", seed {}", seed);
    }
}

void run_copy(Call& call) {
    if (call.command.arguments.size() % 2 != 0) {
        refuse(ErrorCode::syntax, "copy takes pairs of source and target, and the last source has no target");
    }
    How how = call.how();
    how.as_bytes = call.option_is("as", "bytes");
    std::vector<CopyPair> pairs;
    for (std::size_t i = 0; i < call.command.arguments.size(); i += 2) {
        const AnyBuffer source = call.range(call.argument(i)).part;
        const NamedRange target = call.range(call.argument(i + 1));
        check_fit(call, call.argument(i + 1), target,
                  how.as_bytes ? source.size_bytes()
                               : converted_bytes(source.type(), source.size_bytes(), target.part.type()));
        pairs.push_back({source, target.part});
    }
    call.ran(copy(pairs, how).event);
}

void run_copy_rect(Call& call) {
    call.ran(copy_rect(call.range(call.argument(0)).part, call.range(call.argument(1)).part, rect_of(call.command),
                       call.how()));
}

} // namespace

void check_read_size(std::uint64_t bytes) {
    if (bytes > max_read_bytes) {
        refuse(ErrorCode::too_large,
               "read shows at most {}, and the range has {}: read a part, or read into= a host buffer",
               format_bytes(max_read_bytes), format_bytes(bytes));
    }
}

std::vector<std::byte> expected_values(const Call& call, Type type, std::uint64_t bytes) {
    std::vector<std::byte> wanted = parse_values(type, call.arguments_from(1));
    if (wanted.size() != bytes) {
        refuse(ErrorCode::mismatch, "{} holds {} elements, but {} are expected", quote(call.argument(0)),
               bytes / type.bytes(), wanted.size() / type.bytes());
    }
    return wanted;
}

void expect_values(Call& call, Type type, std::uint64_t first, std::uint64_t bytes,
                   const std::function<void(std::vector<std::byte>&)>& fetch) {
    const std::vector<std::byte> wanted = expected_values(call, type, bytes);
    // A read that brings nothing must not pass.
    std::vector<std::byte> found(wanted.size());
    std::ranges::transform(wanted, found.begin(), [](std::byte byte) { return ~byte; });
    fetch(found);
    std::uint64_t differing = 0, first_byte = 0;
    for (std::uint64_t at = 0; at < found.size() && !call.dry_run; at += type.lane_bytes()) {
        if (!lanes_equal(type.scalar, &found[at], &wanted[at]) && differing++ == 0) {
            first_byte = at;
        }
    }
    if (differing != 0) {
        refuse(ErrorCode::mismatch, "{}[{}]{} is {}, not {} ({} of {} values differ)",
               Range::parse(call.argument(0)).name, first + first_byte / type.bytes(),
               type.lanes == 1 ? "" : fmt::format(" lane {}", first_byte % type.bytes() / type.lane_bytes()),
               format_lane(type.scalar, &found[first_byte]), format_lane(type.scalar, &wanted[first_byte]), differing,
               found.size() / type.lane_bytes());
    }
    call.result.summary = call.dry_run ? "" : "as expected";
}

Handlers operation_handlers() {
    return {{"write", run_write}, {"read", run_read},         {"map", run_map},   {"unmap", run_unmap},
            {"fill", run_fill},   {"generate", run_generate}, {"copy", run_copy}, {"copy-rect", run_copy_rect}};
}

} // namespace bufscope
