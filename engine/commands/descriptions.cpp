#include "commands/command.hpp"
#include "commands/parameters.hpp"
#include "core/errors.hpp"

#include <initializer_list>

namespace bufscope {
namespace {

Parameters all_of(std::initializer_list<Parameters> lists) {
    Parameters all;
    for (const Parameters& list : lists) {
        all.insert(all.end(), list.begin(), list.end());
    }
    return all;
}

Parameters route_option() {
    return {choice("via", {"auto", "driver", "kernel", "staged"}, "The route. A named one is used or refused")};
}

Parameters transfer_options() {
    return all_of({route_option(), ordering_options()});
}

Parameters shaped_transfer_options() {
    return all_of({route_option(),
                   {choice("width", {"16", "4", "8"}, "Bytes per access of a kernel copy"),
                    choice("items", {"1", "2", "4"}, "Accesses per work item of a kernel copy")},
                   ordering_options()});
}

Parameters allocation_options() {
    return {option("on", Role::device, "The device"),
            option("kind", Role::kind, "The kind of memory"),
            choice("pitch", {"none", "auto"}, "Pad each row of a shape as the device likes it"),
            choice("kernel", {"rw", "read", "write"}, "What kernels may do with it"),
            choice("host", {"rw", "read", "write", "none"}, "What `read`, `write` and `map` may do with it"),
            option("guard", Role::amount, "At least this much checked memory on both sides"),
            option("from", Role::range, "Host memory to copy at creation, or to use")};
}

Parameter new_name() {
    return {"NAME", Role::new_name, "The new name"};
}

Parameter element_type() {
    return {"TYPE", Role::type, "The element type"};
}

Parameter extent() {
    return {"AMOUNT", Role::amount, "Elements (6), bytes (1.5GiB) or a shape (480,640)"};
}

Parameter strides() {
    return option("strides", Role::amount, "The step of each extent, in elements or with a unit in bytes");
}

void check_expect(const Command& command) {
    const bool values = command.arguments.size() > 1, reference = command.option("from").has_value();
    const bool finite = command.option("finite") == "yes", tolerance = command.option("atol") || command.option("rtol");
    if (values && reference) {
        refuse(ErrorCode::syntax, "give values or from=, not both");
    }
    if (!values && !reference && (!finite || tolerance)) {
        refuse(ErrorCode::syntax, "write expect RANGE VALUE…, expect RANGE from=REFERENCE or expect RANGE finite=yes");
    }
    if (command.unchecked && (reference || finite || tolerance)) {
        refuse(ErrorCode::unsupported, "unchecked expect takes only exact values: leave out unchecked");
    }
}

// clang-format off
std::vector<Description> buffer_commands() {
    const std::string group = "Buffers";
    return {
        {"use", group, "Sets the device for what follows.", "use host",
         {{"DEVICE", Role::device, "The device"}}, route_option()},
        {"alloc", group, "Allocates a buffer. New memory may hold anything.", "alloc a f32 480,640",
         {new_name(), element_type(), extent()},
         allocation_options()},
        {"free", group, "Frees a name. Memory lives until its last view and its pending work are gone.", "free a",
         {{"NAME", Role::buffer, "A buffer, queue, event, gate or kernel"}}, {}},
        {"view", group, "Shows the same bytes as another type or shape. The count rounds down.", "view bytes a u8",
         {new_name(), {"RANGE", Role::range, "The bytes, starting at a multiple of the type's size"}, element_type()},
         {option("shape", Role::amount, "The extents"), strides()}},
        {"sub", group, "Makes a driver's sub-buffer, under that driver's alignment rule.", "sub s a[4KiB:8KiB]",
         {new_name(), {"RANGE", Role::range, "The part of the buffer"}}, {}},
        {"clone", group, "Makes a new buffer like a range.", "clone twin a on=host",
         {new_name(), {"RANGE", Role::range, "The original"}},
         all_of({allocation_options(), {choice("contents", {"yes", "no"}, "Whether to copy the contents")},
                 shaped_transfer_options()})},
        {"move", group, "Moves a buffer to a device, keeping its name and contents.", "move a cpu",
         {{"NAME", Role::buffer, "The buffer"}, {"DEVICE", Role::device, "Where to"}}, route_option()},
        {"attach", group, "Opens another process's CUDA allocation.", "attach t f32 4,8 ipc=HEX",
         {new_name(), element_type(), extent()},
         {{"ipc", Role::text, "The allocation's IPC handle, as 128 hexadecimal digits"},
          option("offset", Role::amount, "Where the array starts in the allocation"), strides(),
          choice("writable", {"no", "yes"}, "Whether commands may change it"), option("on", Role::device, "The device")}},
        {"handle", group, "Shows the driver's handles for a buffer, and on CUDA what `attach` needs.", "handle a",
         {{"RANGE", Role::range, "The buffer"}}, {}},
        {"prefetch", group, "Migrates managed memory ahead of its use.", "prefetch a host",
         {{"RANGE", Role::range, "Managed memory"}, {"DEVICE", Role::device, "Its own device, or the host"}},
         ordering_options()},
        {"advise", group, "Tells the driver how managed memory will be used.", "advise a read-mostly",
         {{"RANGE", Role::range, "Managed memory"},
          {"ADVICE", Role::choice, "The advice; `none` takes all of it back",
           {"read-mostly", "prefer-device", "prefer-host", "accessed-by-device", "none"}}}, {}},
    };
}

std::vector<Description> operation_commands() {
    const std::string group = "Operations";
    const Parameter source{"SOURCE", Role::range, "What to copy"};
    const Parameter target{"TARGET", Role::range, "Where to"};
    return {
        {"write", group, "Writes values, or host memory, to the device.", "write a[3:] 1 2 3",
         {{"RANGE", Role::range, "Where to write"}, repeated("VALUE", Role::values, "One value per lane", false)},
         all_of({{option("from", Role::range, "A host or pinned buffer, instead of values")},
                 shaped_transfer_options()})},
        {"read", group, "Reads from the device.", "read a[:4]", {{"RANGE", Role::range, "What to read"}},
         all_of({{option("into", Role::range, "A host or pinned buffer, instead of showing the values")},
                 shaped_transfer_options()})},
        {"map", group, "Maps a range into host memory, usable under its own name until unmapped.", "map m a[2:5] rw",
         {new_name(), {"RANGE", Role::range, "What to map"},
          {"MODE", Role::choice, "`discard` writes without fetching the old bytes", {"rw", "read", "write", "discard"}}},
         transfer_options()},
        {"unmap", group, "Ends a mapping, and gives what was written to the device.", "unmap m",
         {{"NAME", Role::buffer, "The mapping"}}, ordering_options()},
        {"fill", group, "Repeats a pattern of any length, which must divide the range.", "fill a 7 8",
         {{"RANGE", Role::range, "What to fill"}, repeated("VALUE", Role::values, "The pattern", true)},
         shaped_transfer_options()},
        {"generate", group, "Makes data on the device, the same on every device.", "generate a random seed=1",
         {{"RANGE", Role::range, "What to fill"},
          {"DATA", Role::choice, "Lanes counted from 0, seeded noise, or each lane's byte offset in its buffer",
           {"iota", "random", "address"}}},
         all_of({{option("seed", Role::number, "For `random`. Without it, one is drawn and logged")}, transfer_options()})},
        {"copy", group, "Copies within or between any devices. Different types convert.", "copy a[2:4] b[1:]",
         {source, target, repeated("MORE", Role::range, "Further pairs of source and target", false)},
         all_of({{choice("as", {"values", "bytes"}, "`bytes` does not convert")}, shaped_transfer_options()})},
        {"copy-rect", group, "Copies a 2-D or 3-D block, counted in bytes. A byte is at z·slice + y·row + x.",
         "copy-rect a b size=8,3,1 src-pitch=16,0", {source, target},
         all_of({{{"size", Role::number, "Width, height and depth"},
                  option("src", Role::number, "The source's x, y and z"),
                  option("dst", Role::number, "The target's x, y and z"),
                  option("src-pitch", Role::number, "The source's row and slice pitch; 0 means packed to the block"),
                  option("dst-pitch", Role::number, "The target's row and slice pitch")}, transfer_options()})},
        {.op = "expect", .group = "Checks",
         .help = "Fails unless the range holds these values, matches a reference, or is finite. NaN equals NaN.",
         .example = "expect a[:2] 7 8",
         .arguments = {{"RANGE", Role::range, "What to check"}, repeated("VALUE", Role::values, "One value per lane", false)},
         .options = {option("from", Role::range, "The reference, instead of values. It may have any type and device"),
                     option("atol", Role::text, "A value may be atol + rtol·abs(reference) away from the reference"),
                     option("rtol", Role::text, "Both are 0 unless given"),
                     choice("finite", {"no", "yes"}, "`yes` fails on a NaN or an infinity"),
                     option("after", Role::event, "Events to wait for first"), option("queue", Role::queue, "The queue to read on")},
         .check = check_expect},
    };
}

std::vector<Description> work_commands() {
    const std::string group = "Queues and events";
    return {
        {"queue", group, "Makes another queue.", "queue other", {new_name()},
         {option("on", Role::device, "The device"), choice("order", {"in", "out"}, "Whether work may overtake")}},
        {"gate", group, "Makes an event that you open yourself.", "gate go", {new_name()}, {}},
        {"open", group, "Opens a gate.", "open go", {{"NAME", Role::gate, "The gate"}}, {}},
        {"wait", group, "Waits for some events, or for all work.", "wait filled copied",
         {repeated("EVENT", Role::event, "The events", false)}, {}},
        {"kernel", "Kernels", "Builds your own OpenCL C or CUDA kernel, replacing any of that name.", "kernel k scale.cl scale",
         {new_name(), {"FILE", Role::file, "The source file"}, {"ENTRY", Role::text, "The kernel function"}},
         {option("on", Role::device, "The device"),
          option("source", Role::text, "The source text, instead of the file's. The log keeps it")}},
        {"launch", "Kernels", "Runs your kernel.", "launch k a f32:2 global=1024",
         {{"NAME", Role::kernel, "The kernel"},
          repeated("ARGUMENT", Role::kernel_argument, "Ranges, or typed values such as u32:7 and f32x4:1,2,3,4", false)},
         all_of({{{"global", Role::number, "Work items in up to three dimensions"},
                  option("local", Role::number, "Work items in a group; it must divide `global`")}, ordering_options()})},
    };
}
// clang-format on

} // namespace

const std::vector<Description>& descriptions() {
    static const std::vector<Description> all = [] {
        std::vector<Description> list;
        for (const auto& part :
             {buffer_commands(), operation_commands(), analysis_commands(), file_commands(), work_commands()}) {
            list.insert(list.end(), part.begin(), part.end());
        }
        add_unchecked_forms(list);
        return list;
    }();
    return all;
}

} // namespace bufscope
