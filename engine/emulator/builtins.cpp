// The functions that a kernel calls and does not define: LLVM's intrinsics, and OpenCL's built-ins, which CUDA's
// prelude calls too.
#include "emulator/lowering.hpp"

#include "core/kernel_parameters.hpp"
#include "core/text.hpp"
#include "core/values.hpp"

#include <algorithm>
#include <charconv>

namespace bufscope::emulator {
namespace {

/// Removes the prefix if the text has it.
bool take_prefix(std::string_view& text, std::string_view prefix) {
    const bool has = text.starts_with(prefix);
    text.remove_prefix(has ? prefix.size() : 0);
    return has;
}

std::size_t take_number(std::string_view& text) {
    std::size_t number = 0;
    text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data());
    return number;
}

/// Whether the first of these mangled parameters is a signed integer, or a vector of such, or points to one.
bool starts_signed(std::string_view mangled) {
    while (true) {
        if (take_prefix(mangled, "U")) { // An address space, or _Atomic.
            const std::size_t length = take_number(mangled);
            mangled.remove_prefix(std::min(length, mangled.size()));
        } else if (take_prefix(mangled, "Dv")) {
            take_number(mangled);
        } else if (mangled.find_first_of("IPVK_") == 0) {
            mangled.remove_prefix(1);
        } else {
            return mangled.find_first_of("acsilx") == 0;
        }
    }
}

} // namespace

Lowering::Registers Lowering::lower_call(ir::Value call) {
    ir::Value callee = llvm().GetCalledValue(call);
    if (const ir::ValueKind kind = llvm().GetValueKind(callee); kind != ir::ValueKind::function) {
        refuse_beyond(kind == ir::ValueKind::inline_assembly ? "inline assembly (asm)" : "a call through a pointer");
    }
    const std::string symbol = ir::name_of(callee);
    if (symbol.starts_with("llvm.")) {
        return lower_intrinsic(call, symbol);
    }
    std::string_view rest = symbol, name = symbol;
    if (take_prefix(rest, "_Z")) {
        if (take_prefix(rest, "N")) { // The prelude's printf has a namespace.
            take_prefix(rest, "4__bs");
        }
        take_prefix(rest, "L");
        const std::size_t length = take_number(rest);
        name = rest.substr(0, length);
        rest.remove_prefix(name.size());
    }
    if (llvm().IsDeclaration(callee) == 0) {
        refuse_beyond("recursion, as in " + quote(ir::demangled(symbol)));
    }
    if (take_prefix(name, "__bs_") || program_.language == Language::opencl) {
        Builtin builtin{std::string(name), starts_signed(rest), call, ir::operands_of(call)};
        builtin.arguments.resize(llvm().GetNumArgOperands(call));
        for (const auto family : {&Lowering::work_item_function, &Lowering::memory_function, &Lowering::atomic_function,
                                  &Lowering::convert_function, &Lowering::relational_function,
                                  &Lowering::geometric_function, &Lowering::lanewise_function}) {
            if (std::optional<Registers> result = (this->*family)(builtin)) {
                return *result;
            }
        }
    }
    refuse_beyond(quote(name));
}

Lowering::Registers Lowering::lower_intrinsic(ir::Value call, const std::string& name) {
    static const std::map<std::string_view, Place> places{{"tid", Place::local_id},
                                                          {"ctaid", Place::group_id},
                                                          {"ntid", Place::local_size},
                                                          {"nctaid", Place::group_count}};
    const std::vector<std::string> words = split(name, '.');
    if (name.starts_with("llvm.nvvm.read.ptx.sreg.") && words.size() == 7 && places.contains(words[5])) {
        return {emulator::register_of(places.at(words[5]), words[6][0] - 'x')};
    }
    if (name == "llvm.nvvm.barrier0" || name == "llvm.nvvm.barrier.cta.sync.aligned.all") {
        end_at_barrier(true, true);
        return {};
    }
    if (words[1] == "memcpy" || words[1] == "memmove" || words[1] == "memset") {
        lower_block_move(call, words[1] == "memset");
        return {};
    }
    if (words[1] == "lifetime" || words[1] == "assume" || name.starts_with("llvm.experimental.noalias")) {
        return {};
    }
    if (words[1] == "expect") {
        return registers_of(ir::operand(call, 0));
    }
    Builtin builtin{words[1] == "fmuladd" ? "fma" : words[1], true, call, ir::operands_of(call)};
    builtin.arguments.resize(llvm().GetNumArgOperands(call));
    if (std::optional<Registers> result = lanewise_function(builtin)) {
        return *result;
    }
    refuse_beyond(quote(name));
}

void Lowering::end_at_barrier(bool orders_local, bool orders_global) {
    Block& block = program_.blocks.back();
    block.end = Block::End::barrier;
    block.next = static_cast<std::uint32_t>(program_.blocks.size());
    block.orders_local = orders_local;
    block.orders_global = orders_global;
    block.position = position_;
    program_.blocks.emplace_back();
}

std::optional<Lowering::Registers> Lowering::work_item_function(const Builtin& builtin) {
    using enum Place;
    const std::string& name = builtin.name;
    if (name == "barrier" || name == "work_group_barrier") {
        const std::int64_t flags = ir::integer_of(builtin.arguments.at(0)).value_or(-1);
        end_at_barrier((flags & 1) != 0, (flags & 2) != 0);
        return Registers{};
    }
    if (name.ends_with("mem_fence") || name == "prefetch") {
        return Registers{};
    }
    if (name == "get_work_dim") {
        return Registers{emulator::register_of(dimensions, 0)};
    }
    static const std::map<std::string_view, Place> places{
        {"get_local_id", local_id},      {"get_group_id", group_id},           {"get_local_size", local_size},
        {"get_num_groups", group_count}, {"get_global_offset", global_offset}, {"get_enqueued_local_size", local_size},
        {"get_global_id", group_id},     {"get_global_size", group_count}};
    const auto place = places.find(name);
    if (place == places.end()) {
        return std::nullopt;
    }
    const auto along = [&](unsigned axis) {
        const auto of = [&](Place other) { return emulator::register_of(other, axis); };
        if (name == "get_global_id") {
            const Register first = apply("mad24", {}, {of(group_id), of(local_size), of(global_offset)});
            return apply("add", {}, {first, of(local_id)});
        }
        return name == "get_global_size" ? apply("mul", {}, {of(group_count), of(local_size)}) : of(place->second);
    };
    if (const std::optional<std::uint64_t> axis = ir::integer_of(builtin.arguments.at(0)); axis && *axis < 3) {
        return Registers{along(static_cast<unsigned>(*axis))};
    }
    const bool is_size = place->second == local_size || place->second == group_count;
    return Registers{choose({along(0), along(1), along(2)}, register_of(builtin.arguments[0]), constant(is_size))};
}

/// vload4, vstore_half, vloada_half2 and the like.
std::optional<Lowering::Registers> Lowering::memory_function(const Builtin& builtin) {
    std::string_view name = builtin.name;
    const bool stores = take_prefix(name, "vstore");
    if (!stores && !take_prefix(name, "vload")) {
        return std::nullopt;
    }
    const bool aligned = take_prefix(name, "a"), halves = take_prefix(name, "_half");
    take_number(name);
    if (!name.empty() && name != "_rte") {
        return std::nullopt;
    }
    ir::Value vector = stores ? builtin.arguments.at(0) : builtin.call;
    const Number type = number_of(vector), stored = halves ? Number{Number::Sort::real, 16} : type;
    const std::size_t lanes = fields_of(vector).size(), lane_bytes = stored.bits / 8;
    Transfer transfer{
        .address = emit({.run = steps::index, .immediate = lane_bytes * (aligned ? std::bit_ceil(lanes) : lanes)},
                        register_of(builtin.arguments.back()), register_of(builtin.arguments.at(stores ? 1 : 0))),
        .alignment = lane_bytes};
    for (std::size_t i = 0; i < lanes; ++i) {
        transfer.fields.push_back({i * lane_bytes, stored.bits});
    }
    Registers values = stores ? registers_of(vector) : load(transfer);
    for (Register& value : values) {
        value = stores ? convert(value, type, stored) : convert(value, stored, type);
    }
    if (stores) {
        store(transfer, values);
    }
    return values;
}

std::optional<Lowering::Registers> Lowering::atomic_function(const Builtin& builtin) {
    std::string_view name = builtin.name;
    if (!take_prefix(name, "atomic_fetch_") && !take_prefix(name, "atomic_") && !take_prefix(name, "atom_")) {
        return std::nullopt;
    }
    if (fields_of(builtin.call).empty()) {
        return std::nullopt;
    }
    const Number type = number_of(builtin.call, builtin.is_signed);
    const Site::Update update = atomic_update(name.substr(0, name.find("_explicit")), type);
    if (update == nullptr) {
        return std::nullopt;
    }
    Registers operands;
    for (ir::Value argument : builtin.arguments) {
        operands.push_back(register_of(argument));
    }
    operands.resize(3);
    const Site site{
        .kind = Simulation::Access::Kind::atomic, .bytes = type.bits / 8, .alignment = type.bits / 8, .update = update};
    return Registers{emit({.run = run_atomic, .immediate = add_site(site)}, operands[0], operands[1], operands[2])};
}

/// convert_uchar4_sat_rte and the like.
std::optional<Lowering::Registers> Lowering::convert_function(const Builtin& builtin) {
    static const std::map<std::string_view, std::string_view> roundings{
        {"rte", "rint"}, {"rtz", "trunc"}, {"rtp", "ceil"}, {"rtn", "floor"}};
    const std::vector<std::string> words = split(builtin.name, '_');
    const std::optional<Type> target =
        words.size() > 1 && words[0] == "convert" ? builtin_type(words[1], Language::opencl) : std::nullopt;
    if (!target) {
        return std::nullopt;
    }
    const Number from = number_of(builtin.arguments.at(0), builtin.is_signed);
    const Number to = number_of(builtin.call, is_signed_integer(target->scalar));
    const auto rounding = roundings.find(words.back());
    if (rounding != roundings.end() && to.is_real() && words.back() != "rte") {
        return std::nullopt;
    }
    Registers values = registers_of(builtin.arguments[0]);
    if (rounding != roundings.end() && from.is_real() && !to.is_real()) {
        values = apply_each(rounding->second, from, {values});
    }
    if (words.size() > 2 && words[2] == "sat" && !from.is_real()) {
        const auto highest_of = [](Number type) { return low_bits(type.bits - (type.is_signed() ? 1 : 0)); };
        const std::uint64_t highest = std::min(highest_of(from), highest_of(to));
        const std::uint64_t lowest = from.is_signed() && to.is_signed() ? ~highest & low_bits(from.bits) : 0;
        values = apply_each("max", from, {apply_each("min", from, {values, {constant(highest)}}), {constant(lowest)}});
    }
    for (Register& value : values) {
        value = convert(value, from, to);
    }
    return values;
}

std::optional<Lowering::Registers> Lowering::relational_function(const Builtin& builtin) {
    static const std::map<std::string_view, std::uint64_t> outcomes{
        {"isequal", 1},       {"isgreater", 2}, {"isgreaterequal", 3}, {"isless", 4},     {"islessequal", 5},
        {"islessgreater", 6}, {"isordered", 7}, {"isunordered", 8},    {"isnotequal", 14}};
    const std::string& name = builtin.name;
    const bool is_test = name.starts_with("is") || name == "signbit";
    if (builtin.arguments.empty() ||
        (!is_test && name != "any" && name != "all" && name != "select" && name != "bitselect")) {
        return std::nullopt;
    }
    const Number type = number_of(builtin.arguments[0]), bits{.bits = type.bits};
    Registers result = registers_of(builtin.arguments[0]);
    const Registers last = registers_of(builtin.arguments.back());
    const auto top_bit = [&](Register value) {
        return emit({.run = steps::extract, .bits = 1, .immediate = type.bits - 1}, value);
    };
    if (name == "any" || name == "all") {
        Register joined = constant(name == "all" ? 1 : 0);
        for (const Register value : result) {
            joined = apply(name == "all" ? "and" : "or", {}, {joined, top_bit(value)});
        }
        return Registers{joined};
    }
    const Step test = outcomes.contains(name)
                          ? Step{.run = steps::compare_reals(std::max(type.bits, 32U)), .immediate = outcomes.at(name)}
                          : operation(name, type);
    if (is_test && (test.run == nullptr || !type.is_real())) {
        return std::nullopt;
    }
    for (std::size_t i = 0; i < result.size(); ++i) {
        if (is_test) {
            // True is 1 for a number, and has all bits set in a vector.
            const Number truth{result.size() > 1 ? Number::Sort::integer : Number::Sort::natural, 1};
            result[i] = convert(apply(test, type, {result[i], last[i]}, false), truth, number_of(builtin.call));
            continue;
        }
        const Register other = registers_of(builtin.arguments.at(1))[i];
        if (name == "select") {
            result[i] = emit({steps::select}, result.size() > 1 ? top_bit(last[i]) : last[i], other, result[i]);
        } else {
            result[i] =
                apply("xor", bits, {result[i], apply("and", bits, {apply("xor", bits, {result[i], other}), last[i]})});
        }
    }
    return result;
}

std::optional<Lowering::Registers> Lowering::geometric_function(const Builtin& builtin) {
    std::string_view name = builtin.name;
    take_prefix(name, "fast_");
    if (builtin.arguments.empty() ||
        (name != "dot" && name != "length" && name != "distance" && name != "normalize" && name != "cross")) {
        return std::nullopt;
    }
    const Number type = number_of(builtin.call), wide{Number::Sort::real, 64};
    const auto widened = [&](ir::Value argument) {
        Registers lanes = registers_of(argument);
        std::ranges::transform(lanes, lanes.begin(), [&](Register lane) { return convert(lane, type, wide); });
        return lanes;
    };
    Registers a = widened(builtin.arguments.front()), b = widened(builtin.arguments.back());
    if (name == "distance") {
        a = b = apply_each("sub", wide, {a, b});
    }
    Registers result{0};
    for (std::size_t i = 0; i < a.size(); ++i) {
        result[0] = apply("fma", wide, {a[i], b[i], result[0]});
    }
    if (name == "cross") {
        result = apply_each("sub", wide,
                            {apply_each("mul", wide, {{a[1], a[2], a[0]}, {b[2], b[0], b[1]}}),
                             apply_each("mul", wide, {{a[2], a[0], a[1]}, {b[1], b[2], b[0]}})});
        result.resize(a.size());
    } else if (name != "dot") {
        result = apply_each("sqrt", wide, {result});
    }
    if (name == "normalize") { // A vector of zeros stays as it is.
        result =
            apply_each("divide", wide, {a, {emit({steps::select}, result[0], result[0], constant(real_bits(1, 64)))}});
    }
    std::ranges::transform(result, result.begin(), [&](Register lane) { return convert(lane, wide, type); });
    return result;
}

std::optional<Lowering::Registers> Lowering::lanewise_function(const Builtin& builtin) {
    std::string_view name = builtin.name;
    if (!take_prefix(name, "native_")) {
        take_prefix(name, "half_");
    }
    name = name == "mad" ? "fma" : name;
    const bool has_second_result = name == "sincos" || name == "fract" || name == "modf";
    if (builtin.arguments.empty() || ir::kind_of(llvm().TypeOf(builtin.call)) == ir::TypeKind::none) {
        return std::nullopt;
    }
    const Number type = number_of(builtin.arguments[0], builtin.is_signed);
    if (operation(has_second_result ? "sin" : name == "clamp" ? "min" : name, type).run == nullptr) {
        return std::nullopt;
    }
    std::vector<Registers> operands;
    for (ir::Value argument : builtin.arguments) {
        Registers& lanes = operands.emplace_back(registers_of(argument));
        if (type.is_real() && ir::kind_of(llvm().TypeOf(argument)) != ir::TypeKind::pointer) { // As ldexp's exponent.
            std::ranges::transform(lanes, lanes.begin(),
                                   [&](Register lane) { return convert(lane, number_of(argument, true), type); });
        }
    }
    if (name == "clamp") {
        return apply_each("min", type, {apply_each("max", type, {operands.at(0), operands.at(1)}), operands.at(2)});
    }
    if (!has_second_result) {
        return apply_each(name, type, operands);
    }
    const Registers second = apply_each(name == "sincos"  ? "cos"
                                        : name == "fract" ? "floor"
                                                          : "trunc",
                                        type, {operands[0]});
    store({operands.at(1).at(0), fields_of(builtin.call), type.bits / 8}, second);
    const Registers below_one{constant(real_bits(1, type.bits) - 1)};
    return apply_each(name == "sincos" ? "sin" : name, type, {operands[0], below_one});
}

} // namespace bufscope::emulator
