#!/usr/bin/env bash
# The cost of a capture on the first OpenCL platform, which OCL_ICD_VENDORS chooses. If cliloader is on PATH, Intel's
# OpenCL Intercept Layer runs beside it with call logging. It needs jq and GNU time, and takes about two minutes.
# Usage: benchmarks/capture.sh BUILD_FOLDER [CALLS [PROGRAM…]]
# CALLS is for the long runs, and each PROGRAM is a command in one word.
set -euo pipefail
bin=$(realpath "${1:?give a build folder with the benchmarks}")/bin long=${2:-10000000} short=200000 rounds=${ROUNDS:-5}
programs=("${@:3}")
((${#programs[@]} > 0)) || programs=(clblast_test_xaxpy "clpeak --kernel-latency")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
ways=(plain captured)
! command -v cliloader >/dev/null || ways+=(intercepted)

# measure WAY COMMAND… adds a line to the file WAY: seconds, CPU seconds, KiB of the largest process, and the last output.
measure() {
    local before=() TIMEFORMAT='%R %U %S' times
    case $1 in
    captured) before=("$bin/bufscope-cli" capture --out c.bufcap --) ;;
    find-nan) before=("$bin/bufscope-cli" capture --out n.bufcap --find-nan --) ;;
    intercepted) before=(env CLI_LogToFile=1 CLI_DumpDir="$work/log" cliloader --call-logging) ;;
    esac
    times=$({ time env time -f %M -o memory "${before[@]}" "${@:2}" >out 2>err; } 2>&1) || {
        cat err >&2
        exit 1
    }
    echo "$times $(cat memory) $(tail -n 1 out)" | awk '{ print $1, $2 + $3, $4, $5 }' >>"$1"
}

# alternate "WAY…" COMMAND…: the first round fills the driver's cache, and does not count.
alternate() {
    for ((round = 0; round <= rounds; ++round)); do
        for way in $1; do
            measure "$way" "${@:2}"
            ((round > 0)) || rm "$way"
        done
    done
}

median() { cut -d' ' -f"$2" "$1" | sort -g | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'; }
ratio() { awk "BEGIN { printf \"%.2f\", $1 / $2 }"; }

alternate "${ways[*]}" "$bin/bufscope-capture-bench" $short
for way in "${ways[@]}"; do
    echo "A launch, $way: $(median "$way" 4) µs; $(($(median "$way" 3) / 1024)) MiB after $short"
done

for program in "${programs[@]}"; do
    read -ra words <<<"$program"
    alternate "${ways[*]} find-nan" "${words[@]}"
    for way in "${ways[@]}" find-nan; do
        echo "$program, $way: $(median "$way" 1) s, $(ratio "$(median "$way" 1)" "$(median plain 1)") times;" \
            "CPU $(median "$way" 2) s, $(ratio "$(median "$way" 2)" "$(median plain 2)") times"
    done
    if [[ -d log ]]; then
        ours=$("$bin/bufscope-cli" summary --json c.bufcap | jq -r '"\(.allocations) allocations, \(.launches) launches"')
        logged() { grep -cE "^>>>> cl($1)\b" log/clintercept_log.txt || true; }
        theirs="$(logged 'CreateBuffer|CreateImage(2D|3D)?|SVMAlloc') allocations, $(logged 'EnqueueNDRangeKernel|EnqueueTask') launches"
        echo "$program: $ours; the Intercept Layer logs $theirs"
        [[ $ours == "$theirs" ]]
    fi
done

for queues in 1 2; do
    rm -f captured summary
    measure captured "$bin/bufscope-capture-bench" "$long" $queues
    measure summary "$bin/bufscope-cli" summary c.bufcap
    echo "$long launches on $queues queue(s): $(ratio "$(stat -c %s c.bufcap)" "$long") bytes each;" \
        "$(($(median captured 3) / 1024)) MiB while capturing; the summary takes $(median summary 1) s" \
        "(CPU $(median summary 2) s) and $(($(median summary 3) / 1024)) MiB"
done
