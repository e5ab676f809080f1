#pragma once

#include "client/client.hpp"
#include "log/written_bytes.hpp"
#include "session/model/log_model.hpp"

namespace bufscope::ui {

class Session;

/// What a panel sees: a log, the devices and buffers, and their bytes on request. A panel does not know what is behind
/// it. A reply that takes a `receiver` is dropped if that object is gone by then.
class BufferSource : public QObject {
    Q_OBJECT
public:
    using QObject::QObject;

    virtual const Catalog& catalog() const = 0;
    virtual void peek(const PeekRequest& request, QObject* receiver, std::function<void(Peek)> reply) = 0;
    /// `reply` may be called at once.
    virtual RequestId query(const Query& request, QObject* receiver, std::function<void(Answer)> reply) = 0;
    /// Its reply still comes.
    virtual void cancel_query(RequestId /*request*/) {}

    /// Whether bytes can be read now.
    virtual bool ready() const { return true; }
    virtual bool busy() const { return false; }
    /// Views do not read by themselves meanwhile, since that would change the result.
    virtual bool measuring() const { return false; }
    /// Each read costs a round trip over a network.
    virtual bool is_remote() const { return false; }
    /// For the controls that run commands. Null if this source takes none.
    virtual Session* session() { return nullptr; }

    const Inventory& inventory() const { return inventory_; }
    const BufferInfo* buffer(std::string_view name) const;
    const DeviceInfo* device(std::string_view id) const;
    LogModel& log() { return log_; }
    const LogModel& log() const { return log_; }
    const WrittenBytes& written() const { return written_; }

signals:
    void state_changed();
    void inventory_changed();
    void activity_changed();
    /// A command has ended, or its pending work has, and the inventory is up to date.
    void settled(int row);
    void cancelled();
    void measurement_started();
    void measurement_ended(const std::optional<bufscope::Failure>& failure);

protected:
    /// Takes the names that there are after these rows of the log, and emits `inventory_changed`.
    void update(Inventory inventory, const std::vector<int>& rows);
    /// Works out again which bytes have been written, from these rows alone.
    void retrace(const std::vector<int>& rows);
    void set_current_device(const std::string& id) { inventory_.current_device = id; }

private:
    Inventory inventory_;
    LogModel log_;
    WrittenBytes written_;
};

} // namespace bufscope::ui
