#!/usr/bin/env bash
# Measures cuda:0 with Bufscope and with whichever peers are on PATH, in one run. See docs/performance.md.
# Usage: benchmarks/compare.sh FOLDER_WITH_BUFSCOPE_PROGRAMS
set -euo pipefail
programs=${1:?give the folder that holds bufscope-cli and bufscope-library-bench}
export BUFSCOPE_DEVICE=cuda:0

# The bus's speed differs by a few percent from one pinned allocation to the next, so both sides get several.
for round in 1 2 3 4 5; do
    echo "Round $round"
    "$programs/bufscope-cli" bench transfer --sizes 1GiB | grep -E '^(write|read|map|fill|copy) '
    if command -v nvbandwidth >/dev/null; then
        nvbandwidth --bufferSize 1024 --testcase host_to_device_memcpy_ce device_to_host_memcpy_ce | grep '^SUM'
    fi
done

"$programs/bufscope-library-bench"
if command -v cuda-stream >/dev/null; then
    # BabelStream, with arrays of 1 GiB. It prints MB/s of its fastest run.
    cuda-stream --arraysize $((1 << 27)) | grep -E '^(Function|Copy)'
fi
if python3 -c 'import torch' 2>/dev/null; then
    python3 -m timeit -n 5 -r 7 -u usec \
        -s 'import torch; a = torch.randint(-2**31, 2**31, (2**28,), dtype=torch.int32, device="cuda")' \
        -s 'b = a.float(); torch.cuda.synchronize()' \
        'for _ in range(10): b.copy_(a)' 'torch.cuda.synchronize()' | sed 's/^/PyTorch, ten conversions of 1 GiB: /'
fi
