#!/usr/bin/env bash
# `check` as a user runs it, with its files and exit statuses. Usage: check_test.sh BUFSCOPE_CLI
# shellcheck source=tests/app/common.sh
source "$(dirname "$0")/common.sh"
layer=$(dirname "$cli")/libfault_layer.so
export OCL_ICD_VENDORS=pocl.icd BUFSCOPE_DEVICE=opencl:pocl

# check STATUS JQ_CONDITION ARGUMENT…
check() {
    local wanted=$1 condition=$2 status=0
    shift 2
    "$cli" check "$@" --json >out 2>err || status=$?
    if ((status != wanted)) || ! jq --exit-status --slurp ".[0] | $condition" out >/dev/null; then
        fail "check $* exited with $status (wanted $wanted), or broke: $condition"
    fi
}

# faulty FAULT COMMAND…
faulty() {
    OPENCL_LAYERS=$layer BUFSCOPE_FAULT=$1 "${@:2}"
}

check 0 '.format == 1 and .cases > 50 and .findings == [] and .complete and .report == null' \
    --device host --area fill --sequences 5 --seconds 600
[[ -e bufscope-check ]] && fail "a clean run left a folder"
check 0 '.complete == false and .cases > 0' --device host --sequences 1000000000 --seconds 4
check 2 '. == null' --area fil
check 2 '. == null' --seconds nan
check 2 '. == null' --timeout nan
"$cli" check --device host --sequences 1000000000 --seconds 600 --trace calls --json >out 2>err &
while ! grep -qs memcpy calls && kill -0 $! 2>/dev/null; do sleep 0.05; done
kill $!
wait $!
holds test $? = 2
holds jq --exit-status '.complete == false' out
check 2 '. == null' --out /proc/nowhere
check 2 '. == null' --against host
printf 'alloc a i32 4\nview v a i32\nmove a gpu\nfill a 9\nread v\n' >moved.bufscope
check 0 '.complete and .findings == []' moved.bufscope --seconds 600
printf 'alloc a u8 4\nfill a 1\nsave a f.bin\nload b f.bin\n' >saved.bufscope
printf 'alloc a u8 4000000\nview v a u8 shape=2000000 strides=2\nfill v 1\n' >strided.bufscope
for script in saved strided; do
    check 0 '.complete == false and any(.notes[]; startswith("Nothing from"))' $script.bufscope --device host --seconds 600
done
cp moved.bufscope 01-fill.bufscope
check 2 '. == null' 01-fill.bufscope --out .

printf '%s\n' 'alloc a f32 9' 'generate a iota' 'alloc b u8 100' 'fill b 0' 'unchecked fill b[:35] 7' \
    'alloc c i16 9' 'copy a c' 'expect c[8] 8' 'save c c.npy' >mine.bufscope
check 0 '.cases == 8 and .findings == []' mine.bufscope --seconds 600
[[ -e c.npy ]] && fail "a check saved a file"
check 0 '.findings == []' mine.bufscope --against host --seconds 600
sed -i '/^fill b 0/s/$/ via=kernel/' mine.bufscope
for reference in '' --against=host; do
    faulty short-fill check 1 '.findings[0] | .area == "fill" and (.summary | startswith("line 5,")) and
        .expected == "byte 32 of b is 0x07" and (.diagnosis | contains("short")) and
        .script == "found/01-fill.bufscope"' mine.bufscope --out found --seconds 600 ${reference:+"$reference"}
    grep -q generate found/01-fill.bufscope && fail "the script was not shrunk"
    faulty short-fill "$cli" run found/01-fill.bufscope >out 2>err && fail "the script passes on the faulty driver"
    "$cli" run found/01-fill.bufscope >out 2>err || fail "the script fails on the sound driver"
done
check 0 '.findings == []' mine.bufscope --out found --seconds 600
holds grep 'earlier run: 01-fill$' err

# What races or was never written may hold anything, and a file is followed like any other source.
printf '1,2\n3,4\n' >table.csv
printf '%s\n' 'load t table.csv' 'clone u t' 'alloc a u8 64' 'read a' 'queue q' 'fill a 1 event=e' \
    'fill a 2 queue=q event=f' 'wait' 'read a' 'expect u 1 2 3 4' >open.bufscope
check 0 '.cases == 10 and .findings == [] and .notes == []' open.bufscope --seconds 600
printf '%s\n' 'alloc a u8 4' 'fill a[9:] 1' >bad.bufscope
check 2 '. == null' bad.bufscope --seconds 600
grep -q 'line 2' err || fail "the refusal names no line"
printf '%s\n' 'alloc a u8 1' 'fill a 1' 'expect a 2' >wrong.bufscope
check 1 '. == null' wrong.bufscope --seconds 600

((failures == 0))
