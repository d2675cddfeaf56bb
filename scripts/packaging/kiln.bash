# shellcheck shell=bash
# Completion for kiln. Commands and options are read from its --help, so they are always current.

_kiln() {
    local kiln=$1 word=$2 words=
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$kiln" --help 2>/dev/null | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p')"
    elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
        [[ $3 != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
        return
    elif [[ $word == -* ]]; then
        words=$("$kiln" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n 's/^  \(-., \|    \)\(--[a-z0-9-]*\).*/\2/p; s/^  \(-[A-Za-z]*\)  .*/\1/p')
    elif ((COMP_CWORD == 2)); then
        words=$("$kiln" "$3" --help 2>/dev/null | sed -n '1s/^usage: kiln [a-z]* \[\([a-z|]*\)\].*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words//|/ }" -- "$word")
}

complete -o default -F _kiln kiln
