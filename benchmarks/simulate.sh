#!/usr/bin/env bash
# How long the simulator and the emulator take on the host, from starting bufscope-cli to its end.
# Usage: benchmarks/simulate.sh BUFSCOPE_CLI
set -euo pipefail
cli=${1:?give the path of bufscope-cli}
kernels=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../tests/emulator/kernels/textbook.cu")
TIMEFORMAT='      %R s'

measure() {
    time printf 'alloc a f32 16777216\nalloc b f32 16777216\nalloc c f32 16777216\nkernel k "%s" %s\n%s\n' "$kernels" "$1" "$2" |
        "$cli" run --device host - | sed -n 5p
}

measure saxpy 'simulate k 65536 2 a b global=65536 local=256'
measure saxpy 'simulate k 16777216 2 a b global=16777216 local=256'
measure multiply 'simulate k a b c 4096 global=4096,4096 local=16,16'
measure saxpy 'launch k 16777216 2 a b global=16777216 local=256'
measure multiply 'launch k a b c 256 global=256,256 local=16,16'
