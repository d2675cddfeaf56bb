# shellcheck shell=bash
# A build's one name, its application and its kernels, wherever a user meets them.
# shellcheck source=tests/unmodified.sh
source "$ROOT/tests/unmodified.sh"

start() {
    use_fake_driver
    export KILN_CACHE_DIR=$WORK/cache
    answer a.cl 'N + 1' 'kernel void other(global int *out) {}'
    answer spare.cl 0
    kiln build -q spare.cl -o spare.kiln
}

# builds APPLICATION N: a program of that name builds a.cl, and logs it.
builds() {
    [[ -e $1 ]] || ln -s "$CLIENT" "$1"
    KILN_LOG=1 expect 0 kiln run spare.kiln -- "./$1" source=a.cl "options=-DN=$2" build run
    printed $(($2 + 1))
}

logged_id() {
    sed -En "s/^kiln: $1 ([0-9a-f]{8})[ :].*/\1/p" err | grep .
}

entries() {
    kiln cache --json "${@:2}" | jq -r "[.entries[] | $1] | sort | join(\"|\")"
}

test_a_build_has_one_id_from_the_log_to_the_bundle() {
    start
    builds 'my "app": é' 4
    local id bundle notes='; application my "app": é; kernels answer, other'
    id=$(logged_id miss)
    has err "ms$notes"
    equal "$(entries '"\(.build) \(.application) \(.kernels)"')" "$id my \"app\": é [\"answer\",\"other\"]"
    expect 0 kiln cache finish
    builds 'my "app": é' 4
    equal "$(logged_id hit)" "$id"
    has err "ms$notes"
    kiln cache | grep -F "$id" >rows
    has rows "${notes#; }"
    expect 0 kiln explain "$id"
    has out "$id [-DN=4] has a"

    kiln merge -q cache -o merged.kiln
    unset KILN_CACHE_DIR
    prebuild './my "app": é' source=a.cl options=-DN=4 build run source=a.cl options=-DN=5 build
    has kernels/kiln.yaml "build: $id"
    for bundle in merged.kiln app.kiln; do
        expect 0 kiln list "$bundle"
        has out "variant -DN=4; build $id; application my \"app\": é"
        has out 'kernels answer, other'
        expect 0 kiln explain "$bundle" "$id"
        equal "$(kiln show --json "$bundle" "$id" | jq -c '[.targets[].kernels[].options]')" '["-DN=4","-DN=4"]'
        expect 1 kiln show "$bundle" "$id:other" # nothing can read the fake driver's code
        equal "$(sed -n 's/^other in .* //p' out)" '[-DN=4]'
        KILN_LOG=1 expect 0 kiln run --strict "$bundle" -- "$CLIENT" source=a.cl options=-DN=4 build
        equal "$(logged_id hit)" "$id"
    done
    expect 1 kiln explain spare.kiln "$id"
    has err "spare.kiln has no build $id"
    expect 1 kiln explain "$id"
    has err 'no build in the local cache'
    expect 2 kiln explain app.kiln "$id" -DN=5
}

test_a_recording_names_each_application_whatever_its_bytes() {
    start
    local name
    for name in $'caf\xe9' '- [b]' $'caf\xe9'; do
        ln -sf -- "$CLIENT" "$name"
        prebuild "./$name" source=a.cl options=-DN=1 build
    done
    equal "$(kiln list --json app.kiln | jq -c '.programs[].variants[].applications')" '["- [b]","caf\\xe9"]'
}

test_a_program_of_a_library_keeps_its_name_and_no_options_are_no_brackets() {
    start
    echo 'kernel void probe(global int *out) { out[0] = 3; }' >b.cl
    kiln build -q b.cl -o b.kiln
    KILN_LOG=1 expect 0 "$BUILD/tests/ask" b.kiln probe ''
    has err 'kiln: hit b.cl: from the bundle'
    has err "; build $(kiln list --json b.kiln | jq -r '.programs[].variants[].key[:8]'); application ask; kernels probe"
    echo '#error not today' >bad.cl
    expect 1 "$BUILD/tests/ask" b.kiln @bad.cl ''
    has err 'the source does not compile'
}

test_a_build_that_no_driver_made_has_the_kernels_of_its_text() {
    start
    cat >b.cl <<'END'
// kernel void commented(void) {}
kernel void declared(global int *out);
void helper(void) {}
__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void second(global int *out) { helper(); }
kernel void first(global int *out) __attribute__((vec_type_hint(int))) {}
#error not today
END
    KILN_LOG=1 expect 0 kiln run spare.kiln -- "$CLIENT" source=b.cl build
    equal "$(sed -n 's/^kiln: miss [0-9a-f]*: .*; kernels //p' err)" 'first, second'
    equal "$(entries '.state, .kernels[]')" 'first|second|source'
}

test_one_applications_entries_are_listed_and_removed() {
    start
    builds editor 1
    builds editor 2
    builds viewer 3
    kiln cache finish -q
    builds viewer 1
    has err 'kiln: hit'
    install -m 600 "$ROOT"/tests/golden/v1-cache/* cache
    equal "$(kiln cache --json | jq -r '[.applications[] | "\(.name) \(.entry_count)"] | sort | join("|")')" \
        'editor 2|unknown 1|viewer 1'
    equal "$(entries .options --application editor)" '-DN=1|-DN=2'

    expect 1 kiln cache clear --application edito
    has err 'did you mean "editor"?); its applications are editor, unknown, viewer'
    expect 2 kiln cache clear --application ''
    expect 2 kiln cache trim --application editor
    KILN_CACHE_LIMIT=1 expect 0 kiln cache clear --application editor
    has out '2 removed'
    kiln cache clear -q --application unknown
    equal "$(entries .options)" -DN=3
    builds viewer 1
    has err 'kiln: miss'
    equal "$(entries .application)" 'viewer|viewer'
}

test_the_manual_page_has_just_the_variables_that_the_source_reads() {
    # A journal's variable also has a twin, whose name is put together.
    grep -rhoE --include='*.[ch]' '"KILN_[A-Z_]*[A-Z]=?"' "$ROOT"/{cache,compiler,runtime} | tr -d '"=' |
        sed '/_JOURNAL$/ { p; s/$/_SEGMENT/ }' | sort -u >in-source
    "$ROOT/scripts/packaging/man-page" kiln kiln.1
    grep -A1 -x .TP kiln.1 | grep -oE '\bKILN_[A-Z_]+' | sort -u >in-page
    has in-source KILN_LOG
    diff in-source in-page
}
