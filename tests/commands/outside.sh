# shellcheck shell=bash
# Files outside a library, or reached through links, never share a name with another file.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"
# shellcheck source=tests/unmodified.sh
source "$ROOT/tests/unmodified.sh"

# file PATH LINE...
file() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "${@:2}" >"$1"
}

# probe PATH INCLUDE...: a program that answers A + B.
probe() {
    local includes=("${@:2}")
    file "$1" "${includes[@]/#/#include }" 'kernel void probe(global int *out) { out[0] = A + B; }'
}

# under FOLDER [BUNDLE]: the answer of k.cl with that kernel path, and where it came from.
under() {
    ASK_KERNEL_PATH=$1 ask "${2:-a.kiln}" k.cl:probe '' | cut -d ' ' -f 1,2
}

# gives_11 BUILD_ARGUMENT...: from the bundle, whatever the kernel path has; and an edit counts.
gives_11() {
    use_fake_driver
    kiln build -q lib -o a.kiln "$@"
    mkdir empty edited
    equal "$(under '')" '11 bundle'
    equal "$(under lib)" '11 bundle'
    equal "$(under empty)" '11 bundle'
    kiln extract a.kiln -o flat
    kiln build -q flat -o flat.kiln
    equal "$(under flat flat.kiln)" '11 bundle'
    kiln merge a.kiln -o merged.kiln
    equal "$(under lib merged.kiln)" '11 bundle'
    sed 's/A + B/A + B + 100/' lib/k.cl | tee edited/k.cl >k.cl
    mv k.cl lib
    equal "$(under lib)" '111 source'
    equal "$(under edited)" '111 source'
}

two_include_folders() {
    file a/include/a.h '#include "config.h"'
    file b/include/b.h '#include "config.h"'
    file a/include/config.h '#define A 1'
    file b/include/config.h '#define B 10'
    probe lib/k.cl '"a.h"' '"b.h"'
}

test_two_outside_folders_of_one_name() {
    two_include_folders
    gives_11 -I a/include -I b/include
    lacks a.kiln "$WORK"
}

test_an_outside_folder_named_like_one_inside() {
    file other/include/c.h '#define A 1' '#define B 10'
    file lib/include/c.h '#define A 2' '#define B 20'
    probe lib/k.cl '"c.h"'
    gives_11 -I other/include
}

test_two_programs_with_outside_folders_of_one_name() {
    file a/include/c.h '#define A 2' '#define B 20'
    file b/include/c.h '#define A 1' '#define B 10'
    probe lib/first.cl '"c.h"'
    probe lib/k.cl '"c.h"'
    file lib/kiln.yaml programs: "- {source: first.cl, options: -I$WORK/a/include}" \
        "- {source: k.cl, options: -I$WORK/b/include}"
    gives_11
    file edited/include/c.h '#define A 3' '#define B 30'
    equal "$(under edited)" '111 source'
}

test_a_source_outside_named_like_one_inside() {
    file other/k.cl 'kernel void probe(global int *out) { out[0] = 11; }'
    file lib/k.cl 'kernel void probe(global int *out) { out[0] = 22; }'
    file lib/kiln.yaml "programs: [$WORK/other/k.cl]"
    use_fake_driver
    kiln build -q lib -o a.kiln
    equal "$(under lib)" '11 bundle'
    expect 1 kiln record -o lib -- true
    has err 'uses an absolute path'
}

test_a_name_that_is_not_ambiguous_stays_short() {
    file other/include/c.h '#define A 1' '#define B 10'
    probe lib/k.cl '"c.h"'
    gives_11 -I other/include
    has flat/k.cl '"include/c.h"'
}

test_recording_into_a_library_keeps_its_headers() {
    use_fake_driver
    file other/include/c.h '#define A 1'
    file other/include/answer.cl '#define B 10'
    file lib/include/c.h '#define A 2'
    probe lib/k.cl '"c.h"' '"answer.cl"'
    file lib/kiln.yaml "include: [$WORK/other/include]" 'programs: [k.cl]'
    answer app.cl 5
    kiln record -o lib -- "$CLIENT" source=app.cl build run
    kiln build -q lib -o a.kiln
    equal "$(under '')" '11 bundle'
}

test_an_old_bundle_with_one_name_for_two_files_is_right_or_says_so() {
    use_fake_driver
    two_include_folders
    golden=$ROOT/tests/golden/v1-one-name.kiln
    equal "$(under '' "$golden")" '11 bundle'
    equal "$(under lib "$golden")" '11 bundle'
    echo '// edited' >>lib/k.cl
    ASK_KERNEL_PATH=lib expect 1 ask "$golden" k.cl:probe ''
    has err 'build the bundle again'
}
