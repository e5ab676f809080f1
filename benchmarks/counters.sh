#!/usr/bin/env bash
# Prints the counts of counters.cu's kernels from the simulator, which needs Clang, or from Nsight Compute, which needs an
# NVIDIA card. The two may run on different machines, and diff compares them.
# Usage: benchmarks/counters.sh simulate|ncu BUFSCOPE_CLI
set -euo pipefail
mode=${1:?give simulate or ncu} cli=${2:?give the path of bufscope-cli}
kernels=$(dirname "${BASH_SOURCE[0]}")/counters.cu
mapfile -t entries < <(sed -n 's/^KERNEL(\([a-z0-9_]*\),.*/\1/p' "$kernels")
script=$(mktemp --suffix=.bufscope)
trap 'rm -f "$script"' EXIT

write_script() {
    printf 'alloc in f32 131072\nalloc out f32 131072\nfill in 1\n'
    for entry in "${entries[@]}"; do
        printf 'kernel k "%s" %s\n%s k in out global=4096 local=256\n' "$(realpath "$kernels")" "$entry" "$1"
    done
} >"$script"

simulated() {
    write_script simulate
    "$cli" run --device host --json "$script" | jq -r 'select(.op == "simulate") |
        def total($space; $kind; field): [.accesses[] | select(.space == $space and .kind == $kind) | field] | add // 0;
        [total("global"; "load", "store"; .requests), total("global"; "load", "store"; .transactions),
         total("local"; "load", "store"; .transactions)] | join(" ")'
}

measured() {
    local metrics=(l1tex__t_{requests,sectors}_pipe_lsu_mem_global_op_{ld,st}.sum
        l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{ld,st}.sum)
    write_script launch
    ncu --clock-control none --target-processes all --csv --metrics "$(IFS=, && echo "${metrics[*]}")" \
        --kernel-name "regex:^($(IFS='|' && echo "${entries[*]}"))\$" "$cli" run --device cuda:0 "$script" |
        awk -F '","' -v names="${metrics[*]}" '
            /^"[0-9]/ { gsub(/[",]/, "", $NF); value[substr($1, 2), $(NF - 2)] = $NF; last = substr($1, 2) + 0 }
            END {
                count = split(names, name, " ")
                for (id = 0; id <= last; ++id) for (i = 1; i <= count; ++i) printf "%s%s", value[id, name[i]], i < count ? " " : "\n"
            }'
}

case $mode in
simulate) counts=$(simulated) ;;
ncu) counts=$(measured) ;;
*) echo "give simulate or ncu" >&2 && exit 2 ;;
esac
echo "kernel load-requests store-requests load-sectors store-sectors shared-load-passes shared-store-passes"
paste -d ' ' <(printf '%s\n' "${entries[@]}") - <<<"$counts"
