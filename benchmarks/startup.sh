#!/bin/bash
# startup.sh BUFSCOPE [RUNS]: milliseconds from starting the program until its window is painted and takes keys, and
# until its worker is ready. It needs a display, and starts with no settings.
set -euo pipefail
program=$1 runs=${2:-11}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XDG_CONFIG_HOME=$scratch XDG_DATA_HOME=$scratch QT_LOGGING_RULES=bufscope.startup.info=true
export QT_MESSAGE_PATTERN='%{message}' QT_FORCE_STDERR_LOGGING=1

for ((run = 0; run < runs; ++run)); do
    start=$(date +%s%3N) seen=0
    exec {log}< <(exec "$program" 2>&1)
    window=$!
    while ((seen < 2)) && read -r -t 60 -u "$log" stage time; do
        if [[ $stage == usable || $stage == ready ]]; then
            echo $((time - start)) >>"$scratch/$stage"
            ((++seen))
        fi
    done
    kill "$window" || true
    exec {log}<&-
    ((seen == 2)) || { echo "the window or its worker did not start" >&2 && exit 1; }
    sleep 1
done
for stage in usable ready; do
    sort -n "$scratch/$stage" |
        awk -v stage="$stage" '{ ms[NR] = $1 } END { print stage ": median " ms[int((NR + 1) / 2)] " ms, " ms[1] " to " ms[NR] }'
done
