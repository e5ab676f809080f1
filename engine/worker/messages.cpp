#include "worker/messages.hpp"

#include "core/errors.hpp"

#include <nlohmann/json.hpp>

#include <cstring>

namespace bufscope::wire {
namespace {

using Json = nlohmann::json;

using TextPair = std::pair<std::string, std::string>;

// clang-format off
BUFSCOPE_MEMBERS(TextPair, key, text)
BUFSCOPE_MEMBERS(Type, scalar, lanes, complex)
BUFSCOPE_MEMBERS(KindInfo, kind, available, explanation)
BUFSCOPE_MEMBERS(Ability, available, reason)
BUFSCOPE_MEMBERS(DeviceInfo, id, backend, platform, name, api, driver, pci, gpu, unified, little, memory, largest, free, alignment,
        sub_alignment, cache, line, extensions, kinds, kernels, out_of_order, clock, attach)
BUFSCOPE_MEMBERS(Problem, source, message)
BUFSCOPE_MEMBERS(Catalog, devices, problems)
BUFSCOPE_MEMBERS(Touch, allocation, access, offset, bytes, rows, pitch)
BUFSCOPE_MEMBERS(Stamps, queued, submitted, started, ended, completed)
BUFSCOPE_MEMBERS(Report, device, bytes, route, call, notes, touched, host_ns, device_ns, stamps)
BUFSCOPE_MEMBERS(Layout, offset, element, shape, strides)
BUFSCOPE_MEMBERS(Command, op, arguments, options, expected, unchecked)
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
BUFSCOPE_MEMBERS(Run, command, preview)
BUFSCOPE_MEMBERS(Progress, done, total)
BUFSCOPE_MEMBERS(Completed, result)
BUFSCOPE_MEMBERS(Finished, failure)
BUFSCOPE_MEMBERS(ArrayInfo, type, shape, stored, dtype, item, record, notes)
BUFSCOPE_MEMBERS(Spot, first, run, rows, row_step, slices, slice_step)
BUFSCOPE_MEMBERS(FileAsk, step, info)
BUFSCOPE_MEMBERS(FileAnswer, failure, info, spot)
// clang-format on

template <class T, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Parameters>
constexpr bool is_a<Template<Parameters...>, Template> = true;

template <class... Items>
Json pack_all(Items... items) {
    Json::array_t array;
    (array.emplace_back(std::move(items)), ...);
    return array;
}

template <class T>
Json pack(const T& value) {
    if constexpr (std::is_empty_v<T>) {
        return nullptr;
    } else if constexpr (std::is_same_v<T, std::vector<std::byte>>) {
        const auto* first = reinterpret_cast<const std::uint8_t*>(value.data());
        return Json::binary(Bytes(first, first + value.size()));
    } else if constexpr (is_a<T, std::optional>) {
        return value ? pack(*value) : Json();
    } else if constexpr (is_a<T, std::variant>) {
        return pack_all(value.index(), std::visit([](const auto& held) { return pack(held); }, value));
    } else if constexpr (is_a<T, std::vector>) {
        Json::array_t items;
        items.reserve(value.size());
        for (const auto& item : value) {
            items.push_back(pack(item));
        }
        return items;
    } else if constexpr (requires { members(value); }) {
        return std::apply([](const auto&... member) { return pack_all(pack(member)...); }, members(value));
    } else {
        return value;
    }
}

template <class T>
void unpack(const Json& json, T& value) {
    if constexpr (std::is_same_v<T, std::vector<std::byte>>) {
        const auto bytes = std::as_bytes(std::span(json.get_binary()));
        value.assign(bytes.begin(), bytes.end());
    } else if constexpr (is_a<T, std::optional>) {
        if (!json.is_null()) {
            unpack(json, value.emplace());
        }
    } else if constexpr (is_a<T, std::variant>) {
        const auto blanks = []<std::size_t... I>(std::index_sequence<I...>) {
            return std::array{+[](T& variant) { variant.template emplace<I>(); }...};
        }(std::make_index_sequence<std::variant_size_v<T>>{});
        blanks.at(json.at(0).get<std::size_t>())(value);
        std::visit([&](auto& held) { unpack(json.at(1), held); }, value);
    } else if constexpr (is_a<T, std::vector>) {
        for (const Json& item : json.get_ref<const Json::array_t&>()) {
            unpack(item, value.emplace_back());
        }
    } else if constexpr (requires { members(value); }) {
        std::size_t index = 0;
        std::apply([&](auto&... member) { (unpack(json.at(index++), member), ...); }, members(value));
    } else if constexpr (!std::is_empty_v<T>) {
        json.get_to(value);
    }
}

template <class Message>
Bytes encode_message(const Message& message) {
    Bytes bytes = Json::to_cbor(pack_all(pack(message.id), pack(message.body)));
    const auto length = static_cast<std::uint32_t>(bytes.size());
    bytes.resize(length + sizeof length);
    std::memcpy(&bytes[length], &length, sizeof length);
    return bytes;
}

template <class Message>
Message decode(Bytes bytes) {
    try {
        std::uint32_t length = 0;
        const std::size_t end = bytes.size() - sizeof length;
        std::memcpy(&length, &bytes.at(end), sizeof length);
        const std::uint8_t* const start = &bytes.at(end - length);
        const Json json = Json::from_cbor(start, start + length);
        Message message;
        unpack(json.at(0), message.id);
        unpack(json.at(1), message.body);
        bytes.resize(end - length);
        message.payload = std::move(bytes);
        return message;
    } catch (const std::exception& error) {
        refuse(ErrorCode::crashed, "a message on the worker's pipe is damaged ({})", error.what());
    }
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
