# shellcheck shell=bash
# The shape of the source, as docs/internals/architecture.md gives it.

# A line "FILE HEADER" for each #include of the project's own.
includes() {
    (cd "$ROOT" && grep -r --exclude=kiln.c --include='*.[ch]' '^#include "' cache runtime compiler) |
        sed -E 's/:#include "(.*)".*/ \1/'
}

# A module is a header with its source. tsort fails on a cycle, and names it.
test_no_modules_include_each_other() {
    includes | sed -E 's/\.[ch]( |$)/\1/g' >pairs
    has pairs 'runtime/core/api/slots runtime/core/api/runtime'
    expect 0 tsort pairs
}

test_folders_depend_one_way() {
    includes >pairs
    has pairs 'runtime/core/resolve/resolve.c cache/fail.h'
    expect 1 grep -E '^cache/.* (runtime|compiler)/|^runtime/.* compiler/|^runtime/tensor/.* cache/' pairs
}

# Every file that runtime/kiln.c reaches, on any system, but for the parts that only libkiln has.
core_files() {
    (cd "$ROOT" && awk -v file=runtime/kiln.c -f scripts/amalgamate.awk) |
        sed -n 's|^/\* ---- \([^ ]*\.[ch]\) ---- \*/$|\1|p' | sort -u
}

test_the_core_includes_nothing_above_it() {
    core_files >files
    has files runtime/core/host.h
    has files cache/system/posix.c
    expect 1 grep -vE '^(cache|runtime/core)/' files
    expect 1 grep -E '^cache/source/|\.\./' files
    # Nor does a part of it that only libkiln compiles.
    includes >pairs
    expect 1 grep -P '^runtime/core/\S+ (?!runtime/core/|cache/(?!source/))' pairs
}

test_the_core_lists_each_of_its_sources() {
    core_files >files
    (cd "$ROOT" && find runtime/core -name '*.c') | sort >sources
    has sources runtime/core/alone.c
    equal "$(comm -23 sources files)" ''
}

test_only_the_system_files_of_the_core_see_the_system() {
    local c11='assert|ctype|errno|float|inttypes|limits|math|std(align|arg|atomic|bool|def|int|io|lib)|string|time'
    { core_files && printf '%s\n' runtime/include/kiln/kiln.h cache/include/kiln/error.h; } |
        grep -v '^cache/system[./]' | (cd "$ROOT" && xargs grep -E '^\s*#\s*include\s*<') >headers
    has headers 'cache/unit/key.c:#include <xxhash.h>'
    expect 1 grep -vE "<($c11|CL/[a-z_]+|kiln/(kiln|error)|zlib|xxhash)\.h>" headers
}

test_each_test_that_the_list_for_the_two_files_names_exists() {
    sed -En 's|^-?([a-z_]+)/([a-z0-9_]+).*|\1 \2|p' "$ROOT/tests/core.list" >named
    has named 'threads the_layer_serves'
    while read -r suite name; do
        grep -q "^test_$name()" "$ROOT/tests/commands/$suite.sh" || fail "there is no $suite/$name"
    done <named
}
