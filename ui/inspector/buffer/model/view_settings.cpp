#include "inspector/buffer/model/view_settings.hpp"

namespace bufscope::ui {
namespace {

class ViewMemory : public QObject {
public:
    struct Entry {
        Type type;
        std::vector<std::uint64_t> shape;
        std::shared_ptr<ViewState> state;
    };

    explicit ViewMemory(Session& session) : QObject(&session) {
        // The inventory is also empty after a crash, when a replay is about to bring the buffers back.
        connect(&session, &Session::settled, this, [this, &session](int row) {
            if (const LogEntry& entry = session.log().entry(row); entry.command.op == "free" && entry.result.ok()) {
                entries.erase(entry.command.arguments.front());
            }
        });
    }

    std::map<std::string, Entry> entries;
};

/// Bytes whose last extent, or whose lanes, could be a pixel's channels.
Colouring first_colouring(const BufferInfo& buffer) {
    const std::vector<std::uint64_t>& shape = buffer.layout.shape;
    const std::uint64_t channels = buffer.type.lanes == 1 && shape.size() >= 3 ? shape.back() : buffer.type.lanes;
    if (buffer.type.scalar != Scalar::u8 || !buffer.record.empty()) {
        return Colouring::heat;
    }
    return channels == 3 ? Colouring::rgb : channels == 4 ? Colouring::rgba : Colouring::heat;
}

} // namespace

std::shared_ptr<ViewState> remembered_view(Session& session, const BufferInfo& buffer) {
    auto* memory = dynamic_cast<ViewMemory*>(session.findChild<QObject*>("view_memory"));
    if (memory == nullptr) {
        memory = new ViewMemory(session);
        memory->setObjectName("view_memory");
    }
    ViewMemory::Entry& entry = memory->entries[buffer.name];
    if (!entry.state || entry.type != buffer.type || entry.shape != buffer.layout.shape) {
        const ViewSettings first{.view = buffer.record.empty() ? View::hex : View::records,
                                 .type = buffer.type,
                                 .record = buffer.record.empty() ? buffer.type.name() + " value" : buffer.record,
                                 .notation = {.little_endian = buffer.little_endian},
                                 .colouring = first_colouring(buffer),
                                 .polling = buffer.role == BufferInfo::Role::attached};
        entry = {buffer.type, buffer.layout.shape, std::make_shared<ViewState>(ViewState{first, {}})};
    }
    return entry.state;
}

} // namespace bufscope::ui
