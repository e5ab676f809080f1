#!/usr/bin/env python3
"""What a capture costs PyTorch, beside PyTorch's own aids. It needs a GPU, PyTorch and transformers.

Usage: torch_capture.py BUFSCOPE_CLI

Each way of watching gets a process of its own. The processes take turns, so that drift affects them all alike.
"""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

ROUNDS, RUNS, TOKENS = 8, 3, 16
PROGRAMS = ("training step", "decoding 16 tokens")


def make_programs() -> list[Callable[[], None]]:
    """GPT-2 with 12 layers in bf16: a step of AdamW on 8 x 512 tokens, and greedy decoding of one sequence."""
    import torch
    import transformers

    torch.manual_seed(0)
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config()).cuda().bfloat16()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    tokens = torch.randint(50_000, (8, 512), device="cuda")

    def train() -> None:
        model.train()(tokens, labels=tokens).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    def decode() -> None:
        model.eval()
        latest, cache = tokens[:1, :1], None
        with torch.no_grad():
            for _ in range(TOKENS):
                out = model(latest, past_key_values=cache, use_cache=True)
                latest, cache = out.logits[:, -1:].argmax(-1), out.past_key_values

    return [train, decode]


def serve(aid: str) -> None:
    """Times the programs once for each line of input."""
    import torch

    programs = make_programs()
    if aid == "history":
        torch.cuda.memory._record_memory_history(max_entries=100_000)

    def watching() -> Any:
        if aid == "profiler":
            return torch.profiler.profile(profile_memory=True, with_stack=True, record_shapes=True)
        return torch.autograd.detect_anomaly() if aid == "anomaly" else contextlib.nullcontext()

    def milliseconds(program: Callable[[], None]) -> float:
        torch.cuda.synchronize()
        began = time.perf_counter()
        program()
        torch.cuda.synchronize()
        return (time.perf_counter() - began) * 1e3

    for _ in sys.stdin:
        times = []
        for program in programs:
            with watching():
                times.append(statistics.median(milliseconds(program) for _ in range(RUNS)))
        print(*times, flush=True)


def print_device_bytes() -> None:
    """What the device has in use after a little work."""
    import torch

    torch.ones(1000, device="cuda").sqrt().sum().item()
    free, total = torch.cuda.mem_get_info()
    print(total - free)


def take_turn(process: "subprocess.Popen[str]") -> list[float]:
    assert process.stdout is not None
    return [float(word) for word in process.stdout.readline().split()]


def main(cli: str, folder: str) -> None:
    def captured(name: str, *options: str) -> list[str]:
        return [cli, "capture", "--out", f"{folder}/{name}.bufcap", *options, "--"]

    plain_bytes, captured_bytes = (
        int(subprocess.check_output([*prefix, sys.executable, __file__, "--memory"]))
        for prefix in ([], captured("memory", "--find-nan"))
    )
    print(f"Device memory of the capture with --find-nan: {(captured_bytes - plain_bytes) / 1e6:.1f} MB")
    no_hook = ["env", "CXX=/nonexistent", f"XDG_CACHE_HOME={folder}"]
    ways = {
        "Plain": ([], "none"),
        "Capture of blocks": (no_hook + captured("blocks"), "none"),
        "Capture with operators": (captured("operators"), "none"),
        "Capture with --find-nan": (captured("nan", "--find-nan"), "none"),
        "_record_memory_history": ([], "history"),
        "PyTorch's profiler": ([], "profiler"),
        "detect_anomaly": ([], "anomaly"),
    }
    processes = {
        name: subprocess.Popen(
            [*prefix, sys.executable, __file__, "--serve", aid],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for name, (prefix, aid) in ways.items()
    }
    for process in processes.values():  # All warm up at once.
        print(file=process.stdin, flush=True)
    for process in processes.values():
        take_turn(process)
    times: dict[str, list[list[float]]] = {name: [] for name in ways}
    for turn in range(ROUNDS):
        for name, process in processes.items():
            if turn == 0 or ways[name][1] != "profiler":  # It takes long to put its events together.
                print(file=process.stdin, flush=True)
                times[name].append(take_turn(process))
    for process in processes.values():
        process.communicate()
    medians = {name: [statistics.median(column) for column in zip(*rows, strict=True)] for name, rows in times.items()}
    for name, own in medians.items():
        cells = zip(PROGRAMS, own, medians["Plain"], strict=True)
        print(f"{name:26}", *(f"{program}: {ms:6.1f} ms, {ms / plain:4.2f}x   " for program, ms, plain in cells))


if __name__ == "__main__":
    if sys.argv[1] == "--serve":
        serve(sys.argv[2])
    elif sys.argv[1] == "--memory":
        print_device_bytes()
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(os.path.abspath(sys.argv[1]), scratch)
