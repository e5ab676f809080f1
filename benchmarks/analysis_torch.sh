#!/usr/bin/env bash
# PyTorch at the work of bufscope-analysis-bench, on 2 GiB of f32: the best of 7, until the answer is in hand.
set -euo pipefail

rate() {
    local label=$1 gibibytes=$2 setup=$3 work=$4
    python3 -m timeit -n 1 -r 7 -u usec \
        -s "import torch; a = torch.rand(2**29, device='cuda'); $setup; $work; torch.cuda.synchronize()" \
        "$work; torch.cuda.synchronize()" 2>/dev/null |
        awk -v label="$label" -v size="$gibibytes" \
            '/best of/ { printf "%-8s%-28s%8.1f GB/s\n", "torch", label, size * 2^30 / $6 / 1000 }'
}

rate stats 2 pass 'a.min(), a.max(), a.mean(), a.isnan().sum()'
rate histogram 2 pass 'torch.histc(a, 256, 0, 1)'
rate 'histogram, range unknown' 2 pass 'torch.histc(a, 256)'
rate compare 4 'b = a.clone()' 'torch.equal(a, b)'
rate 'find, 10 hits' 2 'a[::2**29 // 10 + 1] = 7' '(a == 7).nonzero()'
