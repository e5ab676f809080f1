#!/usr/bin/env bash
# The command line's contract: exit statuses and JSON fields. Usage: command_line_test.sh BUFSCOPE_CLI
# shellcheck source=tests/app/common.sh
source "$(dirname "$0")/common.sh"
export BUFSCOPE_DEVICE=host OCL_ICD_VENDORS=pocl.icd

# check STATUS JQ_CONDITION SCRIPT ARGUMENT…: the condition sees an array of all that was printed.
check() {
    local wanted=$1 condition=$2 script=$3 status=0
    shift 3
    printf '%b' "$script" | "$cli" "$@" --json >"$work/out" 2>"$work/err" || status=$?
    if ((status != wanted)) || ! jq --exit-status --slurp "$condition" "$work/out" >/dev/null; then
        fail "$* on '$script' exited with $status (wanted $wanted), or broke: $condition"
    fi
}

check 0 '.[0] | .format == 1 and (.problems | type == "array") and any(.devices[]; .id == "host" and
    .backend == "host" and .memory_bytes > 0 and .max_alloc_bytes > 0 and (.kinds | index("pinned")))' '' devices
check 0 '(.[0] | .type == "f32" and .count == 4 and .shape == [2, 2] and .device == "host") and
    (.[1] | .line == 3 and .bytes == 16 and .route == "driver" and .host_ns > 0 and .device_ns == null and
    (.calls[0] | startswith("memcpy("))) and .[2].values == [0.5, "nan", "inf", "-inf"]' \
    'alloc a f32 2,2\n\nwrite a .5 nan inf -inf\nread a' run -
check 0 '.[2].values == [7] and .[2].host_ns > 0' 'alloc a u8 1\nfill a 7 event=none\nread a event=e' run -
check 2 '.[2].pending and .[3].error.code == "deadlock"' 'alloc a u8 1\ngate g\nfill a 7 event=e after=g' run -
check 0 '.[2].ok' 'alloc a u64 1\nwrite a 18446744073709551615\nread a' run -
grep -q '"values":\[18446744073709551615\]' "$work/out" || failures=$((failures + 1))
check 1 'length == 3 and .[2].error.code == "mismatch"' 'alloc a u8 1\nfill a 1\nexpect a 2\nfree a' run -
check 1 '.[0].ok == false' 'expect-error overlap use host' run -
check 2 '.[0] | .line == 2 and .error.code == "syntax"' '# title\nfrobnicate \xff' run -
check 2 '.[0].error.code == "bad-file"' 'free \0' run -
check 2 'length == 0' '' run "$work/missing.bufscope"
check 2 'length == 0' '' devices --device cuda:99
check 2 'length == 0' '' bench --no-such-flag
check 2 'length == 0' '' bench warp
check 0 '.[0] | .format == 1 and .machine.cpu and (.results | length >= 20 and
    all((.verified and .median_ns > 0) or (.gbps == null and (.notes[0] | startswith("skipped")))) and
    ([.[].series | split(" ")[0]] | unique == ["copy", "fill", "map", "read", "write"]))' '' bench --sizes 4KiB,8KiB transfer
"$cli" commands >/dev/full 2>"$work/err"
(($? == 2)) && grep -q 'cannot write the output' "$work/err" || failures=$((failures + 1))

if "$cli" devices --device opencl:pocl >/dev/null 2>&1; then
    echo '__kernel void spin(volatile __global int* a) { while (*a == 0) {} }' >"$work/spin me.cl"
    printf 'alloc a i32 1\nfill a 0\nkernel k "spin me.cl" spin\nlaunch k a global=1\n' >"$work/hang.bufscope"
    check 3 '.[-1].error.code == "timed-out"' '' run "$work/hang.bufscope" --device opencl:pocl --timeout 5
else
    echo "Skipped: the hanging kernel needs PoCL"
fi
((failures == 0))
