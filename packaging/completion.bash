# shellcheck shell=bash
# Completes bufscope and bufscope-cli from their own --help, and leaves the rest to the names of files.
_bufscope() {
    local program=$1 word=$2 previous=$3 command=() choices='' earlier commands
    commands=$("$program" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\) .*/\1/p')
    for earlier in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if ((${#command[@]} == 0)) && [[ -n $earlier ]] && grep -qxF -- "$earlier" <<<"$commands"; then
            command=("$earlier")
        fi
    done
    if [[ $word == -* ]]; then
        choices=$("$program" "${command[@]}" --help | grep -oE '^  (-[a-z], ?)?--[a-z-]+' | grep -oE -- '--.*')
    elif [[ $previous == --device ]]; then
        choices='host gpu cuda opencl'
    elif [[ $previous == --to ]]; then
        choices='opencl cuda cpp'
    elif [[ $previous == --* && $previous != --json ]]; then
        return
    elif ((${#command[@]} == 0)); then
        choices=$commands
    elif [[ ${command[0]} == bench ]]; then
        choices=$("$program" bench --help | sed -n '/^Experiments:/,/^$/s/^  \([a-z]\+\) .*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _bufscope bufscope bufscope-cli
