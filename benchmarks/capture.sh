#!/usr/bin/env bash
# The cost of a capture on the first OpenCL platform, which OCL_ICD_VENDORS chooses. Each figure is the best of three runs.
# Usage: benchmarks/capture.sh BUILD_FOLDER [CALLS [PROGRAM…]]
set -euo pipefail
programs=$(realpath "${1:?give a build folder with the benchmarks}")/bin calls=${2:-1000000}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
captured=("$programs/bufscope-cli" capture --out "$work/c.bufcap")

best() { for _ in 1 2 3; do "$@" 2>/dev/null; done | sort -g | sed -n 1p; }

seconds() {
    local TIMEFORMAT=%R
    { time "$@" >/dev/null 2>&1 || true; } 2>&1
}

echo "A launch, plain: $(best "$programs/bufscope-capture-bench" "$calls") µs"
echo "A launch, captured: $(best "${captured[@]}" -- "$programs/bufscope-capture-bench" "$calls") µs"
echo "The file: $(($(stat -c %s "$work/c.bufcap") / calls)) bytes for each call"
echo "Its summary: $(best seconds "$programs/bufscope-cli" summary "$work/c.bufcap") s"
if (($# > 2)); then
    echo "$3, plain: $(best seconds "${@:3}") s"
    echo "$3, captured: $(best seconds "${captured[@]}" -- "${@:3}") s"
    echo "$3, with --find-nan: $(best seconds "${captured[@]}" --find-nan -- "${@:3}") s"
fi
