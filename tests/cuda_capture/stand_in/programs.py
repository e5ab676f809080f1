"""Programs for the stand-in, with planted mistakes. A comment marks each line that a finding must name."""

import ctypes
import math
import sys

import stand_in
from stand_in import Tensor, allocate, backward_node, call, fill, launch, new_stream, ones, operator, recorded, words
from torch.amp import grad_scaler
from torch.nn.modules.module import Module

ROOT = "_ZN4math4rootIfEEvPT_PKS1_"  # void math::root<float>(float*, float const*)


def cuda_correct():
    x = allocate(64)
    blocking, free_running = new_stream(0x10, non_blocking=False), new_stream(0x20)
    for stream in (0, blocking, 0):
        fill(x, stream)
    stand_in.order(0, free_running)
    fill(x, free_running)
    allocate(1 << 20, status=2), call("cuMemFree_v2", words(allocate(64)))  # retried
    call("cuMemFree_v2", words(x))


def cuda_mistakes():
    x, y = allocate(64), allocate(64)
    fill(x)
    fill(x, new_stream(0x20))  # race
    call("cuMemFree_v2", words(y))
    launch(ROOT, [x, y])  # use-after-free
    call("cuCtxSynchronize", status=700)


def cuda_nan():
    x, y = allocate(64), allocate(64)
    ctypes.memset(y, 255, 64)

    def work():
        stand_in.floats(y, 16)[:] = [math.nan] + [float(sys.argv[2])] * 15

    fill(x)
    launch("opaque", [x])
    launch(ROOT, [y, x], work)  # root


def model_of(attend):
    attention = Module(attend)
    return Module(attention, blocks=Module(None, **{"7": Module(None, attn=attention)}))


def forward():
    def attend(step):
        masked = operator("masked_fill", lambda i, x: -math.inf if i % 4 == 3 else x, ones(2, 3, 4))  # mask
        return operator("_softmax", lambda i, _: math.nan if step == 2 and i // 4 == 4 else 0, masked)  # softmax

    model = model_of(attend)
    for step in range(4):
        operator("add", lambda _, x: x, model(step))
        stand_in.driver.tell_optimizer_step()


def backward():
    x = operator("sqrt", lambda _, x: x, ones(4), sequence=5)
    with backward_node("SqrtBackward0", 5):
        kept = operator("div", lambda *_: math.nan, x)
    return kept


def healthy():
    x = ones(4)
    with backward_node("NormBackward0", 5):
        gradient = operator("div", lambda *_: math.nan, x)
        operator("masked_fill_", lambda _: 0, out=gradient)
    with recorded("aten::_safe_softmax") as results:
        results.append(operator("where", lambda *_: 0, operator("_softmax", lambda *_: math.nan, x)))
    cache = Tensor(8)
    for row in range(2):
        operator("index_copy_", lambda i, row=row: 1 if i == row else None, out=cache)
    for _ in range(80):  # As `to_empty` and a cast do to a model's weights.
        operator("_to_copy", lambda _, x: x, Tensor(4))
    for _ in range(8):
        ones(4)
    with recorded("my::first_half") as results:
        results.append(Tensor(8))
        launch("first_half", [results[0].address], lambda: ctypes.memset(results[0].address, 0, 16))
    grad_scaler.scale(lambda: operator("mul", lambda _, x: x, x))
    with backward_node("MmBackward0", 6):
        overflowed = operator("mm", lambda *_: math.inf, x)
    operator("mul_", lambda _: math.nan, out=overflowed)


def graph():
    stream, x = new_stream(0x20), ones(4)
    stand_in.order(0, stream)
    kept = []

    def logarithm():
        kept.append(operator("log", lambda _, x: math.nan if x < 0 else 0, x, stream=stream))  # graph

    replay = stand_in.graph_of(logarithm, stream)
    for value in (1, -1, 1):
        x.values[2] = value
        replay()


def memory():
    kept = []
    model = model_of(lambda: kept.append(ones(4)))  # growth
    for _ in range(6):
        ones(4)
        model()
    stand_in.allocator.tell_shortage(ctypes.c_int64(4 << 20))  # out-of-memory


def hoard():
    """Only what the script's own line allocates counts, so this goes past the stand-in's tensors."""
    tell = stand_in.allocator.tell_block
    blocks = [ctypes.c_void_p(address) for address in stand_in.free_blocks[:12]]
    for size in (512, -512):
        for block in blocks:
            tell(block, ctypes.c_int64(size))
    for block in blocks:
        tell(block, ctypes.c_int64(512))  # hoard


def reuse():
    side, x = new_stream(0x20), ones(4)
    stand_in.order(0, side)
    y = operator("mul", lambda _, x: x, x, stream=side)
    if sys.argv[2] == "ordered":
        stand_in.order(side, 0)
    del x
    return y, ones(4)  # reuse


def waste():
    x, host = ones(128), stand_in.host_memory(512)
    call("cuMemcpyDtoHAsync_v2", words(host, x.address, 512, 0))
    y = Tensor(128)
    call("cuMemcpyHtoDAsync_v2", words(y.address, host, 512, 0))  # round-trip
    for _ in range(3):
        with recorded("aten::_local_scalar_dense"):
            call("cuMemcpyDtoHAsync_v2", words(host, x.address, 4, 0))
            call("cuStreamSynchronize", words(0))  # stall


stand_in.start(with_torch=not sys.argv[1].startswith("cuda"))
globals()[sys.argv[1]]()
print("ran")
