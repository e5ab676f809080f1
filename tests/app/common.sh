# shellcheck shell=bash
# What the tests of the command line share. Each is given BUFSCOPE_CLI, works in a folder of its own, and counts failures.
set -uo pipefail
cli=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
failures=0

# fail WHAT…
fail() {
    echo "FAILED at line ${BASH_LINENO[*]}: $*"
    tail -n 30 out err 2>/dev/null
    failures=$((failures + 1))
}

# holds COMMAND…
holds() { "$@" >/dev/null || fail "$*"; }

# prints STATUS PATTERN ARGUMENT…: the pattern is in what was printed on either stream.
prints() {
    local wanted=$1 pattern=$2 status=0
    shift 2
    "$cli" "$@" >out 2>err || status=$?
    holds test "$status" = "$wanted"
    holds grep -E -- "$pattern" out err
}
