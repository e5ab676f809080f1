#include "tools/capture/model/stored_buffers.hpp"

#include "core/amount.hpp"
#include "session/model/strings.hpp"

namespace bufscope::ui {
namespace {

WorkerSettings without_drivers(const WorkerSettings& settings) {
    WorkerSettings own{.program = settings.program, .timeout = settings.timeout};
    std::vector<Problem> unreadable;
    for (const Driver& driver : installed_drivers(unreadable)) {
        own.disabled_drivers.push_back(driver.word());
    }
    return own;
}

} // namespace

StoredBuffers::StoredBuffers(const WorkerSettings& settings) : Session(without_drivers(settings), "host") {
    start();
}

void StoredBuffers::replace(const QString& capture, std::vector<Wanted> wanted, Done done) {
    next_ = {capture, std::move(wanted), std::move(done)};
    working_ ? static_cast<void>(writer_.request_stop()) : begin();
}

std::string StoredBuffers::file_of(const Wanted& wanted) const {
    return folder_.filePath(to_qt(wanted.name)).toStdString();
}

void StoredBuffers::begin() {
    const auto request = std::make_shared<Request>(std::exchange(next_, std::nullopt).value_or(Request{}));
    working_ = true;
    if (!folder_.isValid()) {
        finish(*request, "cannot make a temporary folder: " + folder_.errorString());
        return;
    }
    if (state() == State::lost || state() == State::failed_to_start) {
        start();
    }
    for (const BufferInfo& old : std::vector(inventory().buffers)) {
        run({"free", {old.name}});
    }
    std::vector<std::string> files;
    for (const Wanted& each : request->wanted) {
        files.push_back(file_of(each));
    }
    writer_ = std::jthread([this, request, files](const std::stop_token& stop) {
        QString problem;
        try {
            for (std::size_t i = 0; i < files.size(); ++i) {
                write_bytes(request->capture.toStdString(), request->wanted[i].bytes, files[i], stop);
            }
        } catch (const std::exception& error) {
            problem = error.what();
        }
        QMetaObject::invokeMethod(
            this, [this, request, problem] { problem.isEmpty() ? load(request, 0) : finish(*request, problem); },
            Qt::QueuedConnection);
    });
}

void StoredBuffers::load(const std::shared_ptr<Request>& request, std::size_t index) {
    if (index == request->wanted.size() || next_) {
        finish(*request, {});
        return;
    }
    const Wanted& wanted = request->wanted[index];
    const Command command{
        "load",
        {wanted.name, file_of(wanted)},
        {{"format", "raw"}, {"type", wanted.layout.type.name()}, {"shape", format_shape(wanted.layout.shape)}}};
    run(command, this, [this, request, index](const Result& result) {
        result.error ? finish(*request, to_qt(result.error->message)) : load(request, index + 1);
    });
}

void StoredBuffers::finish(const Request& request, const QString& problem) {
    for (const Wanted& wanted : request.wanted) {
        QFile::remove(to_qt(file_of(wanted)));
    }
    working_ = false;
    next_ ? begin() : request.done(problem);
}

} // namespace bufscope::ui
