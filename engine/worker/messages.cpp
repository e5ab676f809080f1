#include "worker/messages.hpp"

#include "core/errors.hpp"
#include "worker/validity.hpp"

#include <cstring>

namespace bufscope::wire {
namespace {

using TextPair = std::pair<std::string, std::string>;

// clang-format off
BUFSCOPE_MEMBERS(TextPair, key, text)
BUFSCOPE_MEMBERS(Type, scalar, lanes, complex)
BUFSCOPE_MEMBERS(KindInfo, kind, available, explanation)
BUFSCOPE_MEMBERS(Ability, available, reason)
BUFSCOPE_MEMBERS(DeviceInfo, id, backend, platform, name, api, driver, pci, gpu, unified, little, memory, largest, free, alignment,
        sub_alignment, cache, line, extensions, kinds, kernels, out_of_order, clock, attach, builtin_kernels, uuid,
        exclusive)
BUFSCOPE_MEMBERS(Problem, source, message, failure)
BUFSCOPE_MEMBERS(Catalog, devices, problems)
BUFSCOPE_MEMBERS(Stamps, queued, submitted, started, ended, completed)
BUFSCOPE_MEMBERS(Report, device, bytes, route, call, notes, touched, host_ns, device_ns, stamps)
BUFSCOPE_MEMBERS(Layout, offset, element, shape, strides)
BUFSCOPE_MEMBERS(Failure, code, message, native, finding)
BUFSCOPE_MEMBERS(BufferInfo, name, role, parent, device, kind, type, layout, allocation, bytes, guard, kernel, host, little, mapped,
                 record)
BUFSCOPE_MEMBERS(Values, type, bytes)
BUFSCOPE_MEMBERS(Result::Subject, name, first, shape, type)
BUFSCOPE_MEMBERS(Result, op, error, replay, summary, calls, report, pending, buffer, values, device, log, handles, analysis, place,
                 schedule)
BUFSCOPE_MEMBERS(Inventory::Usage, device, allocated, free)
BUFSCOPE_MEMBERS(Inventory::Named, name, device, state)
BUFSCOPE_MEMBERS(Inventory, current, usage, buffers, queues, events, gates, kernels)
BUFSCOPE_MEMBERS(PeekRequest, name, offset, bytes, force, rows, pitch)
BUFSCOPE_MEMBERS(Peek, bytes, reason, forceable)
BUFSCOPE_MEMBERS(Start, catalog, device)
BUFSCOPE_MEMBERS(Probe, backend)
BUFSCOPE_MEMBERS(ReadEcc, device)
BUFSCOPE_MEMBERS(Run, command, preview)
BUFSCOPE_MEMBERS(Progress, done, total)
BUFSCOPE_MEMBERS(Completed, result)
BUFSCOPE_MEMBERS(Finished, failure)
BUFSCOPE_MEMBERS(ArrayInfo, type, shape, stored, dtype, item, record, notes)
BUFSCOPE_MEMBERS(Spot, first, run, rows, row_step, slices, slice_step)
BUFSCOPE_MEMBERS(FileAsk, step, info)
BUFSCOPE_MEMBERS(FileAnswer, failure, info, spot)
BUFSCOPE_MEMBERS(Driver, name, file, state, platforms, sources)
BUFSCOPE_MEMBERS(Ending, how, signal, status, link_failed, output)
BUFSCOPE_MEMBERS(CallNews, records, calls, now_ns, threads)
BUFSCOPE_MEMBERS(Spawn, libraries)
BUFSCOPE_MEMBERS(Hello, drivers, problems, disabled_drivers)
BUFSCOPE_MEMBERS(Relayed, process, calls, ending)
// clang-format on

template <class T, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Parameters>
constexpr bool is_a<Template<Parameters...>, Template> = true;

template <class T>
constexpr bool is_bytes = std::is_same_v<T, std::string> || std::is_same_v<T, std::vector<std::byte>>;

// Members lie one after another, as in memory, and a list has its length in front. The types alone say what comes
// next, so no message can nest more deeply than they do.
void append_raw(Bytes& out, const void* first, std::size_t count) {
    out.insert(out.end(), static_cast<const std::uint8_t*>(first), static_cast<const std::uint8_t*>(first) + count);
}

template <class T>
void pack(Bytes& out, const T& value) {
    if constexpr (is_bytes<T>) {
        pack(out, static_cast<std::uint32_t>(value.size()));
        append_raw(out, value.data(), value.size());
    } else if constexpr (is_a<T, std::optional>) {
        pack(out, value.has_value());
        if (value) {
            pack(out, *value);
        }
    } else if constexpr (is_a<T, std::variant>) {
        pack(out, static_cast<std::uint8_t>(value.index()));
        std::visit([&](const auto& held) { pack(out, held); }, value);
    } else if constexpr (is_a<T, std::vector>) {
        pack(out, static_cast<std::uint32_t>(value.size()));
        for (const auto& item : value) {
            pack(out, item);
        }
    } else if constexpr (requires { members(value); }) {
        std::apply([&](const auto&... member) { (pack(out, member), ...); }, members(value));
    } else if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
        pack(out, static_cast<std::uint8_t>(value));
    } else if constexpr (!std::is_empty_v<T>) {
        static_assert(std::is_arithmetic_v<T>);
        append_raw(out, &value, sizeof value);
    }
}

class Unpacker {
public:
    explicit Unpacker(std::span<const std::uint8_t> bytes) : rest_(bytes) {}

    static void require(bool condition, const char* otherwise) {
        if (!condition) {
            refuse(ErrorCode::crashed, "a message on the worker's pipe is damaged: {}", otherwise);
        }
    }

    bool done() const { return rest_.empty(); }

    template <class T>
    void unpack(T& value) {
        if constexpr (is_bytes<T>) {
            const std::span<const std::uint8_t> bytes = take(next<std::uint32_t>());
            const auto* first = reinterpret_cast<const typename T::value_type*>(bytes.data());
            value.assign(first, first + bytes.size());
        } else if constexpr (is_a<T, std::optional>) {
            if (next<bool>()) {
                unpack(value.emplace());
            }
        } else if constexpr (is_a<T, std::variant>) {
            const auto blanks = []<std::size_t... I>(std::index_sequence<I...>) {
                return std::array{+[](T& variant) { variant.template emplace<I>(); }...};
            }(std::make_index_sequence<std::variant_size_v<T>>{});
            blanks[choice(blanks.size() - 1)](value);
            std::visit([this](auto& held) { this->unpack(held); }, value);
        } else if constexpr (is_a<T, std::vector>) {
            for (auto left = next<std::uint32_t>(); left > 0; --left) {
                unpack(value.emplace_back());
            }
        } else if constexpr (requires { members(value); }) {
            std::apply([this](auto&... member) { (this->unpack(member), ...); }, members(value));
            if constexpr (requires { is_valid(value); }) {
                require(is_valid(value), "its parts contradict one another");
            }
        } else if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
            value = static_cast<T>(choice(static_cast<std::size_t>(last_of(T{}))));
        } else if constexpr (!std::is_empty_v<T>) {
            std::memcpy(&value, take(sizeof value).data(), sizeof value);
        }
    }

    template <class T>
    T next() {
        T value{};
        unpack(value);
        return value;
    }

private:
    std::span<const std::uint8_t> take(std::size_t count) {
        require(count <= rest_.size(), "it ends early");
        return std::exchange(rest_, rest_.subspan(count)).first(count);
    }

    std::size_t choice(std::size_t last) {
        const std::size_t index = take(1)[0];
        require(index <= last, "it has a value that its type lacks");
        return index;
    }

    std::span<const std::uint8_t> rest_;
};

template <class Message>
Bytes encode_message(const Message& message) {
    Bytes bytes;
    bytes.reserve(256);
    pack(bytes, message.id);
    pack(bytes, message.body);
    pack(bytes, static_cast<std::uint32_t>(bytes.size()));
    return bytes;
}

template <class Message>
Message decode(Bytes bytes) {
    constexpr std::size_t length_bytes = sizeof(std::uint32_t);
    const std::span<const std::uint8_t> all(bytes);
    const std::size_t length = Unpacker(all.last(std::min(length_bytes, all.size()))).next<std::uint32_t>();
    Unpacker::require(length <= all.size() - length_bytes, "it ends early");
    const std::size_t payload_bytes = all.size() - length_bytes - length;
    Unpacker unpacker(all.subspan(payload_bytes, length));
    Message message;
    unpacker.unpack(message.id);
    unpacker.unpack(message.body);
    Unpacker::require(unpacker.done(), "it goes on past its end");
    bytes.resize(payload_bytes);
    message.payload = std::move(bytes);
    return message;
}

} // namespace

Bytes encode(const Request& request) {
    return encode_message(request);
}

Bytes encode(const Reply& reply) {
    return encode_message(reply);
}

Request decode_request(Bytes bytes) {
    return decode<Request>(std::move(bytes));
}

Reply decode_reply(Bytes bytes) {
    return decode<Reply>(std::move(bytes));
}

} // namespace bufscope::wire
