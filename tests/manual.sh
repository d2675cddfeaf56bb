# shellcheck shell=bash
# Follows the manual as a reader would. The suites tests/commands/docs*.sh use it.
#
# A PAGE is `README`, or a name under docs/ less its `.md`. A PLACE is a heading in quotes, for the blocks
# up to the next heading, or 'HEADING:N' for the Nth of those. With no PLACE, the whole page is meant.
# docs/every_block_is_used_by_a_test reads the calls of `follow` and `block`, so write their words out.

# shellcheck source=tests/machine.sh
source "$ROOT/tests/machine.sh"

INSTALLED=${RESULTS:-$WORK}/manual # the prefix of the one installed Kiln that these tests share
declare -A MANUAL_STATUS=() MANUAL_LEFT_OUT=()
MANUAL_MOVES=() MANUAL_UNSTEADY=()

# ---- Reading a page ------------------------------------------------------------------------------

page_file() {
    [[ $1 == README ]] && echo "$ROOT/README.md" || echo "$ROOT/docs/$1.md"
}

# blocks PAGE [PLACE]...: a line for each block, with its line number, its language and its file name.
blocks() {
    local file place
    file=$(page_file "$1")
    (($# > 1)) || set -- "$1" ''
    for place in "${@:2}"; do
        PLACE=$place awk '
            /^ *```/ && (inside = !inside) {
                count++
                sub(/^ *```/, "")
                place = ENVIRON["PLACE"]
                if (place == "" || place == heading || place == heading ":" count) { print NR, $0; found = 1 }
            }
            !inside && sub(/^#+ /, "") { heading = $0; count = 0 }
            END { exit !found && ENVIRON["PLACE"] != "" }' "$file" || fail "$file has no block at '$place'"
    done
}

# block_at PAGE LINE
block_at() {
    awk -v start="$2" 'NR == start { margin = index($0, "`") }
        NR > start { if (/^ *```/) exit; print substr($0, margin) }' "$(page_file "$1")"
}

# block PAGE PLACE...: prints those blocks, for a test that uses them in a way of its own.
block() {
    local list line
    list=$(blocks "$@") || exit
    while read -r line _; do block_at "$1" "$line"; done <<<"$list"
}

# ---- The scene -----------------------------------------------------------------------------------

install_once() {
    flock 9
    [[ ! -e $INSTALLED.done ]] || return 0
    # With no PRODUCTS, make leaves alone the build that other tests are using.
    make -s -C "$ROOT" BUILD="$BUILD" PREFIX="$INSTALLED" PRODUCTS= MANDIR= install
    : >"$INSTALLED.done"
} 9>"$INSTALLED.lock"

# Kiln is in /usr/local, the test's drivers are the machine's, and users learn.
furnish_machine() {
    local folder
    for folder in bin include lib; do
        mkdir "$PREFIX"/.{upper,work}-$folder
        mount -t overlay overlay /usr/local/$folder \
            -o "lowerdir=/usr/local/$folder,upperdir=$PREFIX/.upper-$folder,workdir=$PREFIX/.work-$folder"
    done
    cp -R "$INSTALLED"/{bin,include,lib,share} /usr/local
    rm -rf /etc/OpenCL/vendors/* /usr/share/doc/kiln
    cp -R "$INSTALLED/share/doc/kiln" /usr/share/doc
    cp "$WORK"/.vendors/* /etc/OpenCL/vendors
    PATH=/usr/local/bin:$PATH
    unset KILN_LEARN
}

# Installs Kiln, and goes to ~/example, a copy of the example project. After `private_machine`, commands
# may use sudo, and write to /usr/local, /usr/share, /var/cache and /etc/OpenCL.
reader_at_home() {
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'this build has a sanitizer'
    install_once
    export PATH=$INSTALLED/bin:$PATH PKG_CONFIG_PATH=$INSTALLED/lib/pkgconfig LD_LIBRARY_PATH=$INSTALLED/lib \
        CMAKE_PREFIX_PATH=$INSTALLED HOME=$WORK/home
    unset XDG_CACHE_HOME
    mkdir -m 755 "$HOME"
    cp -R "$INSTALLED/share/doc/kiln/example" "$HOME"
    cd "$HOME/example" || exit
    moved /home/you "$HOME"
    if [[ -n ${TEST_PRIVATE_MACHINE:-} ]]; then
        furnish_machine
    else
        moved /usr/share/doc/kiln "$INSTALLED/share/doc/kiln"
        moved /usr/share/kiln/amalgamation "$INSTALLED/share/kiln/amalgamation"
    fi
}

# A private machine is root's already.
sudo() {
    env "$@"
}

# moved SHOWN REAL: a path or an address of the page is another one here, in commands, files and output.
moved() {
    MANUAL_MOVES+=("$1" "$2")
}

# stand_in NAME SCRIPT: a program on PATH, in place of one that cannot exist here.
stand_in() {
    mkdir -p "$WORK/.stand-ins"
    printf '#!/bin/bash\nset -e\n%s\n' "$2" >"$WORK/.stand-ins/$1"
    chmod 755 "$WORK/.stand-ins/$1"
    PATH=$WORK/.stand-ins:$PATH
}

# exits STATUS COMMAND: that command of the page ends so. A page can also show it, with `echo $?`.
exits() {
    MANUAL_STATUS[$2]=$1
}

# unsteady PATTERN: what matches this extended regular expression may differ from the page.
unsteady() {
    MANUAL_UNSTEADY+=(-e $'s\1'"$1"$'\1ANY\1g')
}

# run_by SCRIPT COMMAND: that command of the page takes too long here, and a line of SCRIPT runs it.
run_by() {
    case $1 in
    .ci/run | scripts/check-install | scripts/check-machine | tests/bench/*) ;;
    tests/packages/*)
        grep -qE "^\(\(.#\)\) \|\| set --.* ${1##*/}\b" "$ROOT/scripts/check-machine" ||
            fail "scripts/check-machine does not run $1"
        ;;
    *) fail "$1 is none of the long runs" ;;
    esac
    # shellcheck disable=SC2016 # these are the names of variables
    sed -E 's/(^| )#.*//; s/"//g; s,\$(root|ROOT)/,,g; s/.*/ & /' "$ROOT/$1" >"$WORK/.script"
    grep -qF " ${2#sudo } " "$WORK/.script" || fail "$1 does not run '$2'"
    MANUAL_LEFT_OUT[$2]=1
}

# ---- Blocks in other languages -------------------------------------------------------------------

# quoted_from FILE BLOCK: the block's lines are lines of FILE, in that order, whatever their indentation.
quoted_from() {
    awk '{ sub(/^[ \t]+/, "") }
        NR == FNR { if ($0 != "" && $0 != "...") wanted[++count] = $0; next }
        $0 == wanted[found + 1] && found < count { found++ }
        END { if (found < count) { print wanted[found + 1]; exit 1 } }' "$2" "$1" >"$WORK/.lacking" ||
        fail "$1 lacks this line of the manual: $(<"$WORK/.lacking")"
}

# compiles_with PARAMETERS BLOCK: a block of C is the body of a function with these parameters.
compiles_with() {
    {
        printf '#define CL_TARGET_OPENCL_VERSION 300\n'
        printf '#include <%s.h>\n' kiln/kiln kiln/tensor stdio stdlib
        sed -n '/^#include/p' "$2"
        printf 'void shown(%s)\n{\n%s\n}\n' "$1" "$(sed '/^#include/d' "$2")"
    } | cc -std=c11 -Wall -Wno-unused -Werror -fsyntax-only -I. -I"$INSTALLED/include" -x c -
}

# ---- Running a page ------------------------------------------------------------------------------

# apply_moves [back]
apply_moves() {
    local i back=$# edits=(-e '')
    for ((i = 0; i < ${#MANUAL_MOVES[@]}; i += 2)); do
        edits+=(-e $'s\1'"${MANUAL_MOVES[i + back]}"$'\1'"${MANUAL_MOVES[i + 1 - back]}"$'\1g')
    done
    sed "${edits[@]}"
}

# Leaves out what differs between runs and machines: hashes, devices, dates, times, sizes and alignment.
steady() {
    sed -E "${MANUAL_UNSTEADY[@]}" -e 's/\b[0-9a-f]{8,}\b/HASH/g' \
        -e 's/\b(pthread|cpu)-[^ :,"]+( [^ :,"]+)*/DEVICE/g; s/DEVICE \(Portable Computing Language\)/DEVICE/g' \
        -e 's/[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9:]+Z?)?/DATE/g' \
        -e 's/\b[0-9][0-9.,]* ?(ns|us|µs|ms|s|min)\b/TIME/g; s/[0-9][0-9.,]*(×|x\b)/RATIO/g' \
        -e 's/\b[0-9][0-9.,]* ?(B|bytes|[KMG]iB)\b/SIZE/g' \
        -e 's/\s+/ /g; s/^ //; s/ $//; /^$/d'
}

# In what a page shows, `...` stands for any text in a line, and on a line of its own for any lines.
shows() {
    local line pattern='' real
    while IFS= read -r line; do
        [[ $line == '\.\.\.' ]] && pattern+=$'(.*\n)?' || pattern+=${line//'\.\.\.'/$'[^\n]*'}$'\n'
    done < <(steady <<<"$1" | sed 's/[][\.*^$+?(){}|]/\\&/g')
    real=$(apply_moves back <"$WORK/out" | steady && echo .)
    [[ $real =~ ^$pattern\.$ ]]
}

is_whole_command() {
    [[ $1 != *\\ && -z $(bash -n <<<"$1" 2>&1) ]]
}

# The page's commands run in the test's own shell, so that `cd` and `export` last. They see the variables
# of the functions from here on, whose names therefore start with an underscore.
run_shown() {
    local _text _handler
    # A failure that the page lets pass must show here.
    _text=$(apply_moves <<<"${1% || true}")
    [[ -n ${TEST_PRIVATE_MACHINE:-} || ! $_text =~ sudo\ |[\ =:\>]/(etc|opt|usr|var)/ ]] ||
        fail "$_where: this needs a private machine, or its path moved: $1"
    _handler=$(trap -p ERR) _status=0
    set +eu
    trap '_status=$?' ERR
    eval "$_text" >"$WORK/out" 2>&1
    eval "$_handler"
    set -eu
    ((_status != 141)) || _status=0 # the reader of a pipe had seen enough
    cat "$WORK/out" >>"$WORK/transcript"
}

# check_command COMMAND SHOWN NEXT: runs one, and compares its output and its exit status.
check_command() {
    local _name _wanted
    _name=$(sed -E '1s/ +# .*//' <<<"$1")
    [[ -z ${MANUAL_LEFT_OUT[$_name]:-} ]] || return 0
    if [[ $_name == 'echo $?' ]]; then
        echo "$_status" >"$WORK/out"
    else
        run_shown "$1"
        _wanted=${MANUAL_STATUS[$_name]:-0}
        [[ $_status == "$_wanted" || $3 == '$ echo $?'* ]] ||
            fail "$_where: exit $_status, not $_wanted: $1"$'\n'"$(<"$WORK/out")"
    fi
    shows "$2" || fail "$_where: $1"$'\n--- the page shows\n'"$2"$'--- but it printed\n'"$(apply_moves back <"$WORK/out")"
}

# run_commands LANGUAGE FILE: `sh` has only commands. In `console`, each follows `$ ` and has its output.
run_commands() {
    local _lines _at=0 _command _shown _status=0
    mapfile -t _lines <"$2"
    while ((_at < ${#_lines[@]})); do
        _command=${_lines[_at++]} _shown=...
        [[ $1 == sh || $_command == '$ '* ]] || fail "$_where: this follows no command: $_command"
        _command=${_command#'$ '}
        [[ -n $_command && $_command != '#'* ]] || continue
        until is_whole_command "$_command"; do
            ((_at < ${#_lines[@]})) || fail "$_where: this command does not end: $_command"
            _command+=$'\n'${_lines[_at++]}
        done
        [[ $1 == sh ]] || _shown=
        while [[ $1 == console && ${_lines[_at]-'$ '} != '$ '* ]]; do _shown+=${_lines[_at++]}$'\n'; done
        check_command "$_command" "$_shown" "${_lines[_at]:-}"
    done
}

# follow PAGE [PLACE]...: takes those blocks in order. Commands are run, and all that they print is added
# to $WORK/transcript. A block with a file name after its language is saved as that file. Any other but
# `text` is handed, as a file, to the function on_LANGUAGE, which the test defines.
follow() {
    local _list _entries _entry _line _language _file _where _block=$WORK/.block
    _list=$(blocks "$@") || exit
    mapfile -t _entries <<<"$_list"
    for _entry in "${_entries[@]}"; do
        read -r _line _language _file <<<"$_entry"
        _where=$1.md:$_line
        block_at "$1" "$_line" >"$_block"
        if [[ $_file ]]; then
            mkdir -p "$(dirname "./$_file")"
            apply_moves <"$_block" >"./$_file"
        elif [[ $_language == sh || $_language == console ]]; then
            run_commands "$_language" "$_block"
        elif [[ $_language != text ]]; then
            declare -F "on_$_language" >/dev/null || fail "$_where: the test has no function on_$_language"
            "on_$_language" "$_block"
        fi
    done
}
