# shellcheck shell=bash
# kiln_cached_program(), in libkiln and in the two files. tests/programs/one_call.c lists the steps.

WHOLE=$BUILD/tests/one_call
ALONE=$BUILD/core/tests/one_call

write_kernel() {
    echo 'kernel void probe(global int *out) { out[0] = N; }' >k.cl
}

on_fake_driver() {
    use_fake_driver
    write_kernel
    export FAKE_LOG=$WORK/steps
}

# gives ANSWERS BUILDS COMMAND...: its lines, with commas between, and the fake's builds of source.
gives() {
    : >steps
    expect 0 "${@:3}"
    equal "$(paste -sd, out)" "$1"
    equal "$(grep -c ^build steps || true)" "$2"
    lacks steps leak
}

entries() {
    find "$1" -name '*.kiln' | wc -l
}

test_null_settings_follow_the_list_and_cache_for_the_user() {
    on_fake_driver
    kiln build -q k.cl -DN=1 -o a.kiln
    for program in "$WHOLE" "$ALONE"; do
        export XDG_CACHE_HOME=$WORK/new/caches
        local steps=("$program" options=-DN=1 build=k.cl options=-DN=2 build=k.cl)
        gives 1,2 1 env KILN_BUNDLE=absent.kiln:a.kiln "${steps[@]}"
        equal "$(entries new/caches/kiln) $(stat -c %a new/caches/kiln)" '1 700'
        gives 1,2 0 env KILN_BUNDLE=a.kiln KILN_LOG=1 "${steps[@]}"
        has err '[-DN=1]: from the bundle'
        has err '[-DN=2]: from the local cache'
        expect 0 kiln cache
        has out -DN=2
        gives 1,2 1 env KILN_BUNDLE=absent.kiln KILN_LOG=1 "${steps[@]}"
        has err 'no-bundle (cannot open absent.kiln'
        gives 1,2 2 env KILN_DISABLE=1 KILN_STRICT=1 "${steps[@]}"
        rm -r new
    done
}

test_the_cache_is_where_it_is_named_and_else_in_a_home_that_exists() {
    on_fake_driver
    mkdir home
    export HOME=$WORK/home XDG_CACHE_HOME=relative
    local asked=(options=-DN=1 build=k.cl)
    gives 1 1 env KILN_CACHE_DIR=named "$ALONE" "${asked[@]}"
    gives 1 1 env KILN_CACHE_DIR=named "$ALONE" cache=option "${asked[@]}"
    gives 1 1 "$ALONE" cache= "${asked[@]}"
    gives 1 1 "$ALONE" options=-DN=1 runtime=k.cl
    gives 1 1 env HOME="$WORK/absent" "$ALONE" "${asked[@]}"
    gives 1 1 env -u HOME "$ALONE" "${asked[@]}"
    equal "$(find . -name '*.kiln' -printf '%h\n' | sort | xargs)" './named ./option'
    [[ ! -e absent && ! -e relative && ! -e home/.cache ]]
    gives 1 1 "$ALONE" "${asked[@]}"
    equal "$(entries home/.cache/kiln)" 1
    gives 1 0 "$ALONE" flags=8 options=-DN=1 runtime=k.cl
}

test_a_warm_up_finishes_what_the_call_has_only_noted() {
    on_fake_driver
    export FAKE_PLATFORM=Oclgrind
    gives 1,1 2 "$ALONE" options=-DN=1 build=k.cl build=k.cl
    expect 0 "$ALONE" flags=8 warm
    gives 1 0 "$ALONE" options=-DN=1 build=k.cl
}

test_nothing_is_made_in_the_home_of_another_user() {
    ((EUID == 0)) || skip 'only root can write there'
    on_fake_driver
    install -d -o 65534 home
    gives 1 1 env -u XDG_CACHE_HOME HOME="$WORK/home" "$ALONE" options=-DN=1 build=k.cl
    equal "$(ls -A home)" ''
}

test_the_settings_name_bundles_and_one_that_does_not_open_is_a_miss() {
    on_fake_driver
    kiln build -q k.cl -DN=1 -o a.kiln
    kiln build -q k.cl -DN=2 -o b.kiln
    for program in "$WHOLE" "$ALONE"; do
        for how in build runtime; do
            gives 1,2,3 1 "$program" cache= flags=2 path=absent.kiln memory=k.cl path=a.kiln memory=b.kiln \
                options=-DN=1 $how=k.cl options=-DN=2 $how=k.cl options=-DN=3 $how=k.cl
            has err 'passed over: cannot open absent.kiln'
            gives 1 1 "$program" cache= path=absent.kiln options=-DN=1 $how=k.cl
        done
    done
}

test_every_device_of_the_context_gets_its_own_binary() {
    on_fake_driver
    FAKE_DEVICES=A kiln build -q k.cl -DN=5 -o a.kiln
    for program in "$WHOLE" "$ALONE"; do
        local steps=("$program" cache=cache path=a.kiln options=-DN=5)
        gives '5 5' 0 env FAKE_DEVICES=A,A "${steps[@]}" build=k.cl
        gives '5 5 5' 3 env FAKE_DEVICES=A,B,B "${steps[@]}" build=k.cl
        gives '5 5 5,5 5 5' 0 env FAKE_DEVICES=B,A,B "${steps[@]}" build=k.cl reload=k.cl
        gives '5 5' 2 env FAKE_DEVICES=A,B FAKE_FAULTS=load:fail:B "${steps[@]}" build=k.cl
        rm -r cache
    done
}

test_errors_are_those_of_opencl_and_a_failed_build_has_its_log() {
    on_fake_driver
    mkdir lib
    echo '#error no tensor cores' | cat - k.cl >lib/bad.cl
    echo 'programs: [{source: bad.cl, variants: [{options: -DN=1, may_fail: true}]}]' >lib/kiln.yaml
    kiln build -q lib -o a.kiln 2>/dev/null
    for program in "$WHOLE" "$ALONE"; do
        gives '-34 -30 -30 -30 -30' 0 "$program" misuse
        for bundle in absent.kiln a.kiln; do
            expect 0 "$program" path=$bundle options=-DN=1 build=lib/bad.cl
            has out 'error -11: '
            has out 'no tensor cores'
        done
        gives 'error -11,error -3' 0 "$program" flags=1 path=a.kiln options=-DN=1 build=lib/bad.cl build=k.cl
    done
}

test_threads_and_children_share_one_cold_cache() {
    on_fake_driver
    for program in "$WHOLE" "$ALONE"; do
        expect 0 "$program" cache=cache crowd=k.cl
        equal "$(entries cache)" 4
        rm -r cache
    done
}

test_a_sandbox_reads_the_cache_and_is_not_killed_by_a_store() {
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'a sanitizer makes the calls that are forbidden'
    on_fake_driver
    local both=(options=-DN=1 build=k.cl options=-DN=2 build=k.cl)
    gives 1,1,2 2 env KILN_LOG=1 "$ALONE" cache=named options=-DN=1 build=k.cl sandbox "${both[@]}"
    has err 'entered a sandbox'
    # The program did not name these folders, so a filter from before the first call counts too.
    gives 1,2 1 env KILN_CACHE_DIR=named "$ALONE" sandbox "${both[@]}"
    gives 1 0 env KILN_CACHE_DIR=named "$ALONE" sandbox options=-DN=1 runtime=k.cl
    gives 1 1 "$ALONE" options=-DN=1 build=k.cl
    gives 1,2 1 "$ALONE" sandbox "${both[@]}"
    gives 2 1 "$ALONE" sandbox flags=8 options=-DN=2 runtime=k.cl
    equal "$(entries named) $(entries "$XDG_CACHE_HOME/kiln")" '1 1'
}

test_the_two_files_and_libkiln_read_what_the_other_stored() {
    on_fake_driver
    printf '%s\n' '/* #include "x.h" */' $'#define JOIN(a, b) \\' '    a##b' | cat - k.cl >clean.cl
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' clean.cl; } | head -c -2 >typed.cl
    gives 1 1 "$WHOLE" options='-DN=1 -DM=2' build=clean.cl
    gives 1 0 "$ALONE" options=' -D M=2 -DN=1' build=typed.cl
    gives 2 1 "$ALONE" options=-DN=2 build=typed.cl
    gives 2 0 "$WHOLE" options=-DN=2 build=clean.cl
    kiln merge -q "$XDG_CACHE_HOME/kiln" -o all.kiln
    gives 2 0 "$ALONE" cache= path=all.kiln options=-DN=2 runtime=clean.cl
}

test_the_two_files_never_key_a_text_that_has_a_header() {
    on_fake_driver
    echo '#include "n.h"' | cat - k.cl >main.cl
    for n in 1 2; do
        echo "#define N $n" >n.h
        gives $n 1 env KILN_LOG=1 "$ALONE" build=main.cl
        has err $'unkeyable (only libkiln can cache a source with `include "n.h"`)'
    done
    [[ ! -e $XDG_CACHE_HOME/kiln ]]
}

test_a_recording_has_what_the_cache_would_have_served() {
    on_fake_driver
    for program in "$WHOLE" "$ALONE"; do
        expect 0 "$program" options=-DN=7 build=k.cl
        expect 0 kiln record -o lib -- "$program" options=-DN=7 build=k.cl
        kiln build -q lib -o a.kiln
        gives 7 0 "$program" cache= path=a.kiln options=-DN=7 build=k.cl
        gives 7 0 kiln run --strict --stats a.kiln -- "$program" options=-DN=7 reload=k.cl
        has err '1 hit'
        rm -r lib a.kiln
    done
}

test_a_watcher_does_not_see_a_warm_up_build_what_another_program_noted() {
    on_fake_driver
    export FAKE_PLATFORM=Oclgrind
    echo 'kernel void probe(global int *out) { out[0] = 77; }' >other.cl
    gives 77 1 "$WHOLE" build=other.cl
    for program in "$WHOLE" "$ALONE"; do
        local steps=("$program" flags=8 warm options=-DN=1 build=k.cl)
        expect 0 kiln record -o lib -- "${steps[@]}"
        lacks err warning
        equal "$(cat lib/*.cl)" "$(cat k.cl)"
        kiln build -q lib -o a.kiln
        gives 1 0 kiln run --strict a.kiln -- "${steps[@]}"
        rm -r lib a.kiln
    done
}

test_a_build_that_a_strict_layer_refused_is_made_by_the_next_warm_up() {
    on_fake_driver
    export FAKE_PLATFORM=Oclgrind
    gives 1 1 "$ALONE" options=-DN=1 build=k.cl
    gives '' 0 env KILN_STRICT=1 OPENCL_LAYERS="$BUILD/lib/libkiln-layer.so" "$ALONE" flags=8 warm
    gives 1 1 "$ALONE" flags=9 warm options=-DN=1 build=k.cl
}

test_on_pocl_a_recorded_launch_compiles_nothing() {
    write_kernel
    expect 0 kiln record -o lib -- "$ALONE" options=-DN=7 build=k.cl
    kiln build -q lib -o a.kiln
    local steps=(cache= path=a.kiln options=-DN=7 build=k.cl)
    for program in "$WHOLE" "$ALONE"; do
        equal "$(without_compiler "$program" "${steps[@]}" reload=k.cl | paste -sd,)" 7,7
        equal "$(POCL_DEVICES='pthread pthread' without_compiler "$program" "${steps[@]}")" '7 7'
        equal "$(POCL_MAX_PTHREAD_COUNT=2 without_compiler "$program" split "${steps[@]}")" '7 7'
    done
}

test_on_pocl_the_command_finishes_what_the_two_files_noted() {
    write_kernel
    local caches=$WORK/caches
    expect 0 env XDG_CACHE_HOME="$caches" "$ALONE" options=-DN=8 build=k.cl options=-DN=none build=k.cl
    has out 'error -11: '
    has out "undeclared identifier 'none'"
    expect 0 env XDG_CACHE_HOME="$caches" kiln cache finish
    for program in "$WHOLE" "$ALONE"; do
        fresh_driver_cache
        equal "$(KILN_STRICT=1 XDG_CACHE_HOME=$caches "$program" options=-DN=8 build=k.cl)" 8
    done
}

# An entry of the local cache does not say where its headers begin, which -Werror can depend on.
test_a_flattened_text_with_no_plan_is_right_or_refused_in_the_two_files() {
    use_drivers rusticl
    write_kernel
    echo 'static inline void unused(void) {}' >h.h
    echo '#include "h.h"' | cat - k.cl >main.cl
    expect 0 "$WHOLE" cache=cache options='-I. -DN=1' build=main.cl
    local entry=(cache/*.kiln) name
    name=$(kiln list --json "${entry[0]}" | jq -r ".programs[0].name")
    equal "$("$BUILD/tests/by_name" "${entry[0]}" "$name" -DN=2)" 2
    expect 1 "$BUILD/tests/by_name" "${entry[0]}" "$name" '-DN=3 -Wall -Werror'
    has err "convert its bundle with \`kiln merge\`"
    kiln merge -q "${entry[0]}" -o merged.kiln
    equal "$("$BUILD/tests/by_name" merged.kiln "$name" '-DN=3 -Wall -Werror')" 3
}
