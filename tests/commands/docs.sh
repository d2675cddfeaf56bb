# shellcheck shell=bash
# The manual as a whole: its links, its names, and that a test uses each block. The other docs_* suites
# follow its pages.
# shellcheck source=tests/manual.sh
source "$ROOT/tests/manual.sh"

pages() {
    echo README
    find "$ROOT/docs" -name '*.md' -printf '%P\n' | sed 's/\.md$//' | sort
}

# in_pages PATTERN [PAGE]: FILE:LINE:MATCH for each match of a Perl pattern, on every page but that one.
in_pages() {
    (cd "$ROOT" && grep -rnoP --include='*.md' --exclude="${2:-}.md" -- "$1" README.md docs) || (($? == 1))
}

# in_code OPTION...: grep, in all but the manual and the stored samples.
in_code() {
    (cd "$ROOT" && grep -rI --exclude-dir={golden,binaries,seeds} --exclude=docs.sh "$@" \
        .ci Makefile cache compiler kernels runtime scripts tests)
}

none() {
    [[ ! -s $1 ]] || fail "$2:"$'\n'"$(<"$1")"
}

# A `text` block is a drawing, a layout or a synopsis, unless it looks like something to type.
unused_blocks() {
    local page call line language file
    in_code -hoP "^[^#]*\b(follow|block) \K[\w/-]+( '[^']*'| \"[^\"\$]*\")*(?= *($|[);>|]))" | sort -u |
        while read -r call; do
            page=${call%% *}
            [[ ! -e $(page_file "$page") ]] || eval "blocks $call" | sed "s| .*||; s|^|$page:|"
        done >used
    for page in $(pages); do
        blocks "$page" | while read -r line language file; do
            if [[ $language == text && -z $file ]]; then
                block_at "$page" "$line" | grep -E '^(\$ |sudo |kiln [^A-Z[]*$)' | sed "s|^|$page:$line: |" || true
            else
                grep -qxF "$page:$line" used || echo "$page:$line: $language"
            fi
        done
    done
}

test_every_block_is_used_by_a_test() {
    unused_blocks >unused
    none unused 'no test uses these blocks'
}

test_every_command_and_option_exists() {
    local place words command option
    in_pages '(?<=\x60|^|^\$ |sudo |&& )kiln [a-z]+\b((?! -- )[^\x60|&;#])*' changelog >shown
    while IFS= read -r place; do
        read -r _ command words <<<"${place#*:*:}"
        [[ -e $command.help ]] || kiln "$command" --help >"$command.help" || echo "$place"
        for option in $(grep -oP '(?<=^| |\[)--[a-z][a-z-]*' <<<"$words" || true); do
            grep -qP -- "$option(?![a-z-])" "$command.help" || echo "$place"
        done
    done <shown >unknown
    [[ -s shown ]]
    none unknown 'kiln has no such command or option'
}

test_every_name_exists() {
    in_code -hoiP --exclude='docs_*' '(?<![a-z0-9])kiln_\w+' | sort -u >known
    in_pages '\b(kiln|KILN)_\w*[A-Za-z0-9]\b(?!\*)' changelog |
        awk -F: 'NR == FNR { known[$0]; next } !($3 in known)' known - >unknown
    none unknown 'the code has no such name'
}

# leads_somewhere FILE[#ANCHOR]
leads_somewhere() {
    [[ -e ${1%%#*} ]] || return
    [[ $1 != *#* ]] || sed -En '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}' "${1%%#*}" |
        grep -xF -- "${1#*#}" >/dev/null
}

test_every_link_leads_somewhere() {
    local file line link folder
    in_pages '\]\(\K[^):]+(?=\))' | while IFS=: read -r file line link; do
        [[ $link != '#'* ]] || link=${file##*/}$link
        folder=$ROOT/$file
        leads_somewhere "${folder%/*}/$link" || echo "$file:$line: $link"
    done >broken
    in_code -noP '\bdocs/[\w/-]+\.(md|svg)(#[\w-]+)?' | while IFS=: read -r file line link; do
        leads_somewhere "$ROOT/$link" || echo "$file:$line: $link"
    done >>broken
    none broken 'these lead nowhere'
}

test_only_the_changelog_names_past_releases() {
    local past
    past=$(grep -oP '^## (Kiln )?\K\d+\.\d+' "$ROOT/docs/changelog.md" | tail -n +2 | sed 's/\./\\./' | paste -sd'|')
    [[ $past ]]
    in_pages "(?<![\w(])(Kiln|[Rr]elease|[Vv]ersion|[Ss]ince|[Bb]efore|[Ff]rom|[Ii]n) ($past)(\.\d+)?\b(?! ?(\w?s\b|%|×))" changelog >named
    in_pages '\b(earlier|older|past|previous) (releases? of Kiln|Kiln)\b' changelog >>named
    none named 'past releases belong in the changelog'
}

test_the_whole_manual_is_installed() {
    reader_at_home
    diff -r "$ROOT/docs" "$INSTALLED/share/doc/kiln/docs"
    cmp "$ROOT/README.md" "$INSTALLED/share/doc/kiln/README.md"
}

# on_page LINE...: follows a page of one block, whose language is the first line.
on_page() {
    mkdir -p own/docs
    printf '%s\n' '# Title' "\`\`\`$1" "${@:2}" '```' >own/docs/own.md
    # In a new shell, since bash traps no failure below a condition such as that of `expect`.
    (cd "$(mktemp -d)" && bash -c "source '$ROOT/tests/harness.sh'; source '$ROOT/tests/manual.sh'; ROOT='$WORK/own' follow own")
}

test_a_page_that_is_wrong_fails() {
    expect 0 on_page console '$ echo took 3.5 ms; seq 3' 'took 12 s' ... 3 '$ false' '$ echo $?' 1
    expect 0 on_page sh 'cat >made <<END' text END "grep text \\" '  made'
    expect 1 on_page console '$ echo 2 hits' '3 hits'
    has err 'own.md:2: echo 2 hits'
    expect 1 on_page console '$ seq 2' 1
    expect 1 on_page console '$ echo more'
    expect 1 on_page console '$ true' '$ echo $?' 1
    expect 1 on_page sh false true
    expect 1 on_page sh 'false && true'
    expect 1 on_page sh 'false || true'
    expect 1 on_page sh 'for word in false true; do' "\$word" 'done'
    expect 1 on_page sh 'ls /etc/'
    expect 1 on_page c 'int unused;'
    (run_by .ci/run scripts/test)
    expect 1 eval '(run_by .ci/run scripts/make-deb)'
}
