#!/usr/bin/env bash
# Broken drivers and killed clients, from the command line. Usage: containment_test.sh BUFSCOPE_CLI
# shellcheck source=tests/app/common.sh
source "$(dirname "$0")/common.sh"
bin=$(dirname "$cli")
mkdir "$work/tmp"
export TMPDIR=$work/tmp OCL_ICD_VENDORS=pocl.icd BUFSCOPE_DISABLE_DRIVERS=cuda OPENCL_LAYERS=$bin/libfault_layer.so

eventually() {
    for _ in {1..400}; do
        "$@" && return
        sleep 0.05
    done
    return 1
}

# A zombie has ended, whether or not anything here reaps orphans.
has_ended() { ! grep --quiet --no-messages '^State:.[^Z]' "/proc/$1/status"; }

if ! "$cli" devices --device opencl:pocl >/dev/null 2>&1; then
    echo "Skipped: it needs PoCL"
    exit 77
fi

# A driver that fails in discovery is named with its call, and hides no other.
mkdir "$work/vendors"
cp /etc/OpenCL/vendors/pocl.icd "$work/vendors"
others=0
for library in /usr/lib/oclgrind/liboclgrind-rt-icd.so /usr/local/lib/liboclgrind-rt-icd.so; do
    [[ -e $library ]] && echo "$library" >"$work/vendors/oclgrind.icd" && others=1
done
for symptom in crash:SIGSEGV "hang:no answer within 4 s"; do
    OCL_ICD_VENDORS=$work/vendors BUFSCOPE_FAULT=discovery-${symptom%%:*} "$cli" devices --json --timeout 4 >"$work/out"
    holds test $? = 0
    holds jq --exit-status "(.devices | length == 1 + $others) and any(.problems[]; (.source | test(\"pocl\")) and
        (.message | test(\"${symptom#*:}.*clGetDeviceIDs.*had not returned.*--disable-driver pocl\")))" "$work/out"
done

# One that is switched off is listed, and never loaded: this one prints when it is.
export OCL_ICD_FILENAMES=$bin/libbroken_icd.so
holds grep noise <("$cli" devices 2>&1)
printf 'alloc a u8 4 on=opencl:pocl\n' >"$work/one.bufscope"
{
    "$cli" devices --json --disable-driver broken >"$work/out"
    BUFSCOPE_DISABLE_DRIVERS="cuda, BROKEN" "$cli" run --disable-driver cuda "$work/one.bufscope" >"$work/ran"
} 2>"$work/err"
holds test ! -s "$work/err" -a -s "$work/ran"
holds jq --exit-status 'any(.problems[]; (.source | test("broken")) and (.message | test("switched off")))' "$work/out"
unset OCL_ICD_FILENAMES
holds grep "no driver 'pcol'.*pocl" <("$cli" devices --disable-driver pcol 2>&1)
holds grep "switched off" <("$cli" run "$work/one.bufscope" --disable-driver pocl 2>&1)
holds grep "cannot write.*missing/trace" <("$cli" devices --trace "$work/missing/trace" 2>&1)

# The trace shows a hanging call while it hangs, and killing the client takes the worker and its folder along.
printf 'alloc a u64 8 on=opencl\nfill a 1 2 3 4 5 6 7 8 via=driver\n' >"$work/hang.bufscope"
set -m # Each client gets a process group.
for way in hang:client hang:stopped hang:group discovery-hang:client; do
    : >"$work/trace"
    call=clEnqueueFillBuffer
    [[ $way == discovery* ]] && call=clGetDeviceIDs
    BUFSCOPE_FAULT=${way%:*} "$cli" run "$work/hang.bufscope" --trace "$work/trace" >/dev/null &
    client=$!
    disown
    holds eventually grep --quiet "$call.*under way" "$work/trace"
    worker=$(sed -nE "s|^ *[0-9.]+ +([0-9]+)/.*$call.*under way|\1|p" "$work/trace" | tail -n 1)
    holds test -n "$worker" -a -n "$(ls "$TMPDIR")"
    [[ $way == *stopped ]] && kill -STOP "$worker"
    [[ $way == *group ]] && client=-$client
    kill -KILL -- "$client"
    holds eventually has_ended "$worker"
    holds test -z "$(find "$TMPDIR" -name 'bufscope-*')"
done
((failures == 0))
