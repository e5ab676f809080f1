#!/usr/bin/env bash
# Each subcommand against each way of going wrong. Usage: exit_status_test.sh BUFSCOPE_CLI
# shellcheck source=tests/app/common.sh
source "$(dirname "$0")/common.sh"
bin=$(dirname "$cli")
export OCL_ICD_VENDORS=pocl.icd BUFSCOPE_DISABLE_DRIVERS=cuda OPENCL_LAYERS=$bin/libfault_layer.so
unset BUFSCOPE_DEVICE
if ! "$cli" devices --device opencl:pocl >/dev/null 2>&1; then
    echo "Skipped: it needs PoCL"
    exit 77
fi

script() { printf '%s\n' "${@:2}" >"$1.bufscope"; }
script good 'alloc a u8 64' 'fill a 1' 'expect a[:2] 1 1'
script wrong 'alloc a f32 2' 'alloc b f32 2' 'write a 1 2' 'write b 1 2.5' 'expect a from=b rtol=0.1'
script nan 'alloc a f32 2' 'write a 1 nan' 'expect a finite=yes'
script question 'alloc a f32 2' 'write a 1 nan' 'find a nan' 'compare a[:1] a[1:]'
script gated 'alloc a u8 4' 'gate g' 'fill a 1 after=g event=e'
script cancelled 'alloc a u8 4' 'gate g' 'fill a 1 after=g event=e' 'free g' 'pause 50' 'alloc b u8 4'
script race 'alloc a u8 4' 'queue q' 'fill a 1 event=e' 'fill a 2 queue=q'
script meant 'alloc a u8 4' 'queue q' 'fill a 1 event=e' 'expect-race fill a 2 queue=q'
echo 'kernel void k(global uchar* a) { a[0] = 1; }' >k.cl
script possible 'alloc a u8 4' 'queue q' 'kernel k k.cl k' 'launch k a global=1 event=e' 'launch k a global=1 queue=q'

declare -A healthy=(
    [devices]='devices'
    [run]='run good.bufscope'
    [bench]='bench transfer --sizes 4KiB --series read'
    [check]='check good.bufscope'
    [memtest]='memtest --size 1MiB --tests own-address'
    [export]='export good.bufscope --to opencl'
    [lessons]='lessons 1'
)
subcommands=(devices run bench check memtest export lessons)

# column FAULT MORE_ARGUMENTS STATUS…: one status for each subcommand, or - where the fault does not apply.
column() {
    local fault=$1 more=$2 subcommand status
    shift 2
    for subcommand in "${subcommands[@]}"; do
        if [[ $1 != - ]]; then
            status=0
            BUFSCOPE_FAULT=$fault bash -c "\"\$0\" ${healthy[$subcommand]} $more" "$cli" >out 2>err || status=$?
            [[ $status == "$1" ]] || fail "$subcommand with '$fault' and '$more' gave $status, not $1"
            [[ $status != [23] || -s err ]] || fail "$subcommand with '$fault' and '$more' gave no reason"
        fi
        shift
    done
}

#      fault           arguments              devices run bench check memtest export lessons
column ''              ''                     0       0   0     0     0       0      0
column ''              '--no-such-option'     2       2   2     2     2       2      2
column ''              '--device opencl:7.7'  2       2   2     2     2       -      2
column ''              '>&-'                  2       2   2     2     2       2      2
column ''              '>/dev/full'           2       2   2     2     2       2      2
column ''              '--trace /dev/full'    2       2   2     2     2       2      2
column ''              '--launcher false'     2       2   2     2     2       -      2
column discovery-crash ''                     3       3   3     3     3       0      3
column discovery-hang  '--timeout 0.3'        3       3   3     3     3       0      3
column discovery-crash '--device host'        0       0   0     -     0       -      0

# Findings, and work that was left undone.
prints 1 'largest error is 0.5 at a\[1\]' run wrong.bufscope
prints 1 '"differing":1' run wrong.bufscope --json
prints 1 '1 NaN' run nan.bufscope
prints 0 '1 match' run question.bufscope
prints 2 'line 3 never ran' run gated.bufscope
prints 2 '"code":"deadlock"' run gated.bufscope --json
prints 2 'gate was freed' run cancelled.bufscope --device host
prints 1 'race: line 3' run race.bufscope
prints 1 '"ok":false' run race.bufscope --json
holds jq --exit-status --slurp '.[3].races == [.[3].races[0] + {kind: "race", lines: [3, 4], expected: false}]' out
prints 0 '"expected":true' run meant.bufscope --json
prints 0 '^warning: possible race' run possible.bufscope --json
holds grep '"kind":"possible-race"' out
prints 1 '.' check wrong.bufscope --out found
prints 2 '.' check gated.bufscope --out found
prints 2 '.' check --seconds 0.01 --device host
prints 2 '.' bench managed --device host
prints 2 'coyp' bench transfer --sizes 4KiB --series 'read,coyp'
BUFSCOPE_CLANG=missing prints 2 'skipped' lessons off-by-one --device host
script rectangle 'alloc a u8 64' 'alloc b u8 64' 'copy-rect a b size=2,2,2 via=driver'
BUFSCOPE_FAULT=crash prints 3 'crashed' run rectangle.bufscope

# A closed standard output must not hand its number to the trace.
"$cli" run good.bufscope --trace trace.txt >&- 2>err
holds test ! -s trace.txt
"$cli" run good.bufscope --trace trace.txt 2>&- >out
holds grep -q 'as expected' out
holds test "$(grep -c 'as expected' trace.txt)" = 0
prints 2 'cannot read standard input' run - <&-

# A path's control characters do not reach the terminal.
script escape 'alloc a u8 1' 'fill a 1' $'save a "e\e[2J.raw"' $'load b "f\e[2J.raw"'
prints 2 'e\\x1b\[2J' run escape.bufscope --device host
holds test "$(cat out err | grep -c $'\e')" = 0

exit $((failures != 0))
