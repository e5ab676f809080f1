#pragma once

#include "profile/stored_bytes.hpp"
#include "session/model/session.hpp"

#include <QTemporaryDir>

namespace bufscope::ui {

/// Buffers with a capture's stored contents. They are in a worker of their own, which loads no driver, and they cannot
/// be changed.
class StoredBuffers : public Session {
public:
    struct Wanted {
        std::string name;
        profile::StoredBytes bytes;
        profile::StoredLayout layout;
    };
    /// The problem is empty if all went well.
    using Done = std::function<void(const QString& problem)>;

    explicit StoredBuffers(const WorkerSettings& settings);

    /// Frees the buffers that it has, and makes these. A request that is overtaken by another gets no answer.
    void replace(const QString& capture, std::vector<Wanted> wanted, Done done);
    Session* session() override { return nullptr; }

private:
    struct Request {
        QString capture;
        std::vector<Wanted> wanted;
        Done done;
    };

    void begin();
    void load(const std::shared_ptr<Request>& request, std::size_t index);
    void finish(const Request& request, const QString& problem);
    std::string file_of(const Wanted& wanted) const;

    QTemporaryDir folder_;
    std::optional<Request> next_;
    bool working_ = false;
    std::jthread writer_; ///< Last, so that it ends before the rest.
};

} // namespace bufscope::ui
