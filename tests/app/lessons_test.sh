#!/usr/bin/env bash
# `lessons`: every lesson on PoCL, a teacher's own file, and recordings. Usage: lessons_test.sh BUFSCOPE_CLI
sample=$(realpath "$(dirname "$0")/../lessons/version1.md")
# shellcheck source=tests/app/common.sh
source "$(dirname "$0")/common.sh"
export BUFSCOPE_DEVICE=opencl:pocl OCL_ICD_VENDORS=pocl.icd

# lessons STATUS PATTERN ARGUMENT…
lessons() { prints "$1" "$2" lessons "${@:3}"; }

if ! "$cli" devices --json | jq -e 'any(.devices[]; .backend == "opencl")' >/dev/null; then
    echo "PoCL is not installed"
    exit 77
fi

lessons 0 '"format": 1' --json
mapfile -t names < <(jq -r '.lessons[] | select(.title) | .name' out)
holds test "${#names[@]}" -ge 12
for name in "${names[@]}"; do
    lessons 0 '"explained"' "$name" --json
    # PoCL lacks only managed memory.
    holds jq -e '.lessons[0].steps | map(select(.status != "text")) | all(
        (.results == [] or (.recorded.on | test("NVIDIA"))) and (.results | all(.device == "opencl:0.0")) and
        if .status == "explained" then (.answers | length == 1) and (.explanation | join("") | test("^[^{}]+$"))
        else .status == "skipped" and (.reason | test("no managed memory")) and .explanation == [] end)' out
done

lessons 0 '^### Recorded on NVIDIA .* None of this is from your machine' off-by-one --device host
holds grep 'cannot be shown here: host cannot build kernels' out
lessons 2 "did you mean 'overlap'" overlpa

cp "$sample" mine.md
lessons 0 '^As you predicted: 2. Two' mine.md --ask <<<$'7\n2'
lessons 0 '^What happened: 2. Two' mine.md --ask <<<1
lessons 0 'How many zeros' mine.md --show --trace calls
holds test "$(grep -c clCreateBuffer calls)" = 0
lessons 0 'holds .1 2 0 0' mine.md --record mine.recorded.json --trace calls
holds grep clEnqueueFillBuffer calls
lessons 2 'mine.recorded.json' mine.md --record mine.recorded.json
lessons 0 '^### Recorded on .*opencl:0.0' mine.md --device host --recorded

mkdir course
echo 5,6,7,8 >course/values.csv
sed 's/^alloc a.*/load a values.csv type=i32/; /^write a/d' "$sample" >course/data.md
lessons 0 'holds .5 6 0 0' course/data.md

sed 's/^fill a/fil a/' "$sample" >bad.md
lessons 2 "'bad.md', line 11: " bad.md
holds test ! -s out
sed 's/^fill a.*/expect a 0 0 0 0/' "$sample" >wrong.md
lessons 1 'line 11: ' wrong.md
((failures == 0))
