// The worker as a guest in another program.
#pragma once

#include <bufscope/any_buffer.hpp>

namespace bufscope {

/// What the program lends to the worker.
struct Lent {
    std::vector<std::pair<std::string, AnyBuffer>> buffers;
    /// Their devices, and the host. Its problems are the memory that could not be borrowed.
    Catalog catalog;
};

/// Serves one client until the socket is shut down, and leaves the process, its signals and its standard streams
/// alone. The caller blocks SIGPIPE. Throws at a damaged request.
void serve_as_guest(int socket, const Lent& lent);

} // namespace bufscope
