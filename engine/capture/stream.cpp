#include "capture/stream.hpp"

#include "core/errors.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace bufscope::capture {

Stream::Stream(const std::filesystem::path& path, std::size_t number, FileWriter& file, Symbols& symbols)
    : number_(number), file_(file), symbols_(symbols), descriptor_(open(path.c_str(), O_RDWR | O_CLOEXEC)) {
    void* memory = mmap(nullptr, sizeof(Ring), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
    const int cause = errno;
    unlink(path.c_str());
    if (memory == MAP_FAILED) {
        close(descriptor_);
        refuse(ErrorCode::bad_file, "a process's events cannot be read: {}", std::strerror(cause));
    }
    ring_ = static_cast<Ring*>(memory);
    file_.add(Chunk::events, number_, "");
}

Stream::~Stream() {
    munmap(ring_, sizeof(Ring));
    close(descriptor_);
}

bool Stream::is_alive() const {
    return flock(descriptor_, LOCK_SH | LOCK_NB) != 0;
}

std::uint64_t Stream::drain() {
    const std::uint64_t taken = ring_->taken.load(std::memory_order_relaxed), at = taken % Ring::capacity;
    // The program may have overwritten anything in its ring.
    const std::uint64_t count = std::min(ring_->written.load(std::memory_order_acquire) - taken, Ring::capacity);
    const std::uint64_t first = std::min(count, Ring::capacity - at);
    incoming_.append(&ring_->bytes[at], first).append(ring_->bytes.data(), count - first);
    ring_->taken.store(taken + count, std::memory_order_release);
    std::string_view rest = incoming_;
    for (std::string_view before = rest; const std::optional<std::string_view> record = take_record(rest);
         before = rest) {
        add(*record, before.substr(0, before.size() - rest.size()));
    }
    incoming_.erase(0, rest.size() <= max_record_bytes ? incoming_.size() - rest.size() : incoming_.size());
    return count;
}

void Stream::add(std::string_view record, std::string_view whole) {
    constexpr std::size_t chunk_bytes = 1 << 20;
    // These three have no running numbers, so they can be read out of turn.
    const auto tag = static_cast<std::uint8_t>(record.empty() ? 0 : record[0]);
    Event event;
    if ((tag != tag_of<Blob> && tag != tag_of<Stack> && tag != tag_of<Name>) || !Decoder().record(record, event)) {
        chunk_ += whole;
    } else if (const auto* blob = std::get_if<Blob>(&event)) {
        file_.add(Chunk::blob, number_, blob->bytes);
    } else if (const auto* stack = std::get_if<Stack>(&event)) {
        stacks_.write(*stack, symbols_, chunk_);
    } else {
        names_.push_back(std::get<Name>(event).text);
        chunk_ += whole;
    }
    if (chunk_.size() >= chunk_bytes) {
        flush();
    }
}

void Stream::flush() {
    if (!chunk_.empty()) {
        file_.add(Chunk::events, number_, chunk_);
        chunk_.clear();
    }
}

std::vector<ProcessEnd::InFlight> Stream::in_flight() const {
    std::vector<ProcessEnd::InFlight> calls;
    for (const Ring::Slot& slot : ring_->slots) {
        if (const Id function = slot.function.load(std::memory_order_acquire); function != 0) {
            const std::uint64_t began = std::max(slot.began.load(), excused_ns_);
            calls.push_back({function, slot.stack, slot.kernel, slot.thread, monotonic_ns() - began});
        }
    }
    return calls;
}

void Stream::finish(std::uint64_t signal) {
    drain();
    chunk_ += Encoder().record(ProcessEnd{ring_->exited, signal, in_flight()});
    flush();
}

} // namespace bufscope::capture
