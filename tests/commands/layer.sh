# shellcheck shell=bash
# libkiln-layer.so: what is served, what is not, and that the program cannot tell.
# shellcheck source=tests/unmodified.sh
source "$ROOT/tests/unmodified.sh"

# cannot_tell [OPTION]: tests/programs/observe.c prints the same on both routes as without Kiln.
cannot_tell() {
    local observe=("$BUILD/tests/observe" queries mistakes lifetimes results "$@") unused
    expect 0 "${observe[@]}"
    mv out native
    has native "answer: 2"
    prebuild "${observe[@]}"
    for unused in LD_PRELOAD OPENCL_LAYERS; do
        fresh_driver_cache
        expect 0 kiln run --strict --stats app.kiln -- env -u "$unused" "${observe[@]}"
        has err " 0 misses"
        diff native out
    done
}

test_the_program_cannot_tell_on_pocl() {
    cannot_tell
}

test_the_program_cannot_tell_on_rusticl() {
    use_drivers rusticl
    cannot_tell --any-order
}

test_the_program_cannot_tell_on_several_devices() {
    use_fake_driver
    export FAKE_DEVICES=A,A,B
    cannot_tell
}

test_clblast_starts_with_no_compiler() {
    [[ -z ${TEST_SANITIZER:-} ]] || skip "its time goes to the driver's compiler, which a sanitizer only slows"
    use_drivers whole-pocl
    unoptimised_pocl
    "$BUILD/tests/clblast" >native || { (($? == 77)) && skip "CLBlast is not installed"; }
    has native "dot 555"
    prebuild "$BUILD/tests/clblast"
    has kernels/kiln.yaml "source: Xdot-XdotEpilogue.cl"
    expect 0 without_compiler kiln run --stats app.kiln -- "$BUILD/tests/clblast"
    has err "4 hits"
    cmp native out
}

test_unrecorded_shapes_and_binaries_read_back_need_no_compiler() {
    answer a.cl 'get_global_size(0) + get_global_offset(0)'
    prebuild "$CLIENT" source=a.cl build run=8,4
    expect 0 without_compiler kiln run app.kiln -- "$CLIENT" source=a.cl build run=8,4 run=30,3 \
        run=70000 run=6,2,5 save=read-back
    printed 8 30 70000 11
    expect 0 without_compiler "$CLIENT" binary=read-back build run=8,4
    printed 8
    KILN_LOG=1 expect 0 without_compiler kiln run --stats app.kiln -- "$CLIENT" binary=read-back build \
        save=read-again run=12,6
    printed 12
    has err 'kiln: nothing to serve: the application loaded a binary itself'
    has err '1  the application loaded a binary itself'
    lacks err unkeyable
    cmp read-back read-again
}

test_includes_resolve_as_the_driver_does_and_are_keyed_by_content() {
    answer a.cl 'OUTER + INNER' $'#include <outer.h>\n#ifdef NEVER\n#include "absent.h"\n#endif'
    mkdir -p prefix/sub moved
    printf '#include "sub/middle.h"\n#define OUTER 10\n' >prefix/outer.h
    echo '#include "inner.h"' >prefix/sub/middle.h
    echo '#define INNER 1' >prefix/sub/inner.h
    prebuild "$CLIENT" source=a.cl "options=-I $WORK/prefix" build run
    mv prefix moved
    local client=("$CLIENT" source=a.cl "options= -I$WORK/moved/prefix " build run)
    served 1 0 "${client[@]}"
    printed 11

    touch -r moved/prefix/sub/inner.h stamp
    echo '#define INNER 2' >moved/prefix/sub/inner.h
    touch -r stamp moved/prefix/sub/inner.h
    served 0 1 "${client[@]}"
    printed 12

    echo '#define INNER 1' >moved/prefix/sub/inner.h
    printf '#define OUTER 30\n#define INNER 3\n' >outer.h
    served 0 1 "${client[@]}"
    printed 33
}

test_only_pyopencls_own_last_line_is_ignored() {
    prebuilt_client
    local line='__constant int pyopencl_defeat_cache_' digits=0123456789abcdef0123456789abcdef
    with_ending() {
        { cat a.cl && printf '\n\n%s' "$1"; } >b.cl
        served "$2" $((1 - $2)) "$CLIENT" source=b.cl options=-DN=4 build
    }
    with_ending "$line$digits = 0;" 1
    with_ending "$line$digits = 1;" 0
    with_ending "$line${digits}0 = 0;" 0
    with_ending "$line${digits/a/g} = 0;" 0
    with_ending "$line$digits = 0; int more;" 0
    with_ending "int more; $line$digits = 0;" 0
}

test_what_cannot_be_keyed_passes_through_and_is_counted() {
    prebuilt_client
    use_drivers pocl
    echo '#define N 6' | tee 120.h >300.h
    answer computed.cl N $'#define NAME(x) <x.h>\n#include NAME(__OPENCL_VERSION__)'
    { cat a.cl && printf '\0int more;'; } >nul.cl
    served 0 4 "$CLIENT" source=computed.cl build run separately run options=-DN=1 \
        source=nul.cl build
    printed 6 6
    has err "3  unkeyable: <source>:2: an #include with a computed name"
    has err "1  unkeyable: the source has a NUL inside"
    expect 1 kiln run --strict app.kiln -- "$CLIENT" source=computed.cl build separately
    has out "build failed: -11, status -2: kiln: no usable binary"
    has out "build failed: -15, status -2: kiln: no usable binary"
}

test_rebuilding_moves_between_hits_and_misses() {
    prebuilt_client
    answer broken.cl 1 '#error no'
    export FAKE_LOG=$WORK/steps
    served 2 3 "${client[@]}" options=-DN=7 build run options=-DN=4 build run options=-DN=8 build \
        run source=broken.cl build
    equal "$(head -n 4 out | paste -sd ' ')" "5 8 5 9"
    has out "build failed: -11, status -2"
    lacks steps leak
}

test_a_rejected_binary_falls_back_to_source() {
    prebuilt_client
    for step in create load kernel; do
        FAKE_FAULTS=$step:fail served 0 1 "${client[@]}"
        printed 5
        has err "1  rejected"
    done
}

test_either_or_all_devices_of_a_context_are_served() {
    export FAKE_DEVICES=A,A,B
    prebuilt_client
    export FAKE_LOG=$WORK/steps
    local start=("$CLIENT" source=a.cl options=-DN=4)
    served 1 0 "${start[@]}" build run
    printed 5 5 5
    for devices in 0 1 2 01 21; do
        served 1 0 "${start[@]}" devices=$devices build run
        equal "$(grep -c '^5$' out)" ${#devices}
    done
    # Devices that are built for one after the other all keep their builds.
    served 2 0 "${start[@]}" devices=2 build devices=0 build devices=02 run
    printed 5 5
    lacks steps build
    lacks steps leak
}

test_devices_that_cannot_share_a_binary_program_all_get_source_builds() {
    export FAKE_DEVICES=A
    prebuilt_client
    prebuild "$CLIENT" source=a.cl options=-DN=6 build
    local start=("$CLIENT" source=a.cl options=-DN=4)
    FAKE_DEVICES=A,A served 1 1 "${start[@]}" devices=0 build options=-DN=6 devices=1 build \
        devices=01 run
    printed 5 7
    has err "the program's devices have different options"
    for order in "0 1 1 1" "1 0 0 2"; do
        read -r first second hits misses <<<"$order"
        FAKE_DEVICES=A,B served "$hits" "$misses" "${start[@]}" "devices=$first" build \
            "devices=$second" build devices=01 run
        printed 5 5
    done
}

test_threads_may_build_one_program_for_different_devices() {
    export FAKE_DEVICES=A,B
    prebuilt_client
    FAKE_FAULTS=load:slow served 2 0 "$CLIENT" source=a.cl options=-DN=4 together run
    printed 5 5
}

test_a_device_keeps_its_build_when_another_is_refused() {
    export FAKE_DEVICES=A
    prebuilt_client
    export FAKE_DEVICES=A,B FAKE_LOG=$WORK/steps
    expect 1 kiln run --strict app.kiln -- "$CLIENT" source=a.cl options=-DN=4 devices=0 build \
        devices=1 build devices=0 regardless run
    has out 'build failed: -11, status -2: kiln: no usable binary, and strict mode'
    equal "$(tail -n 1 out)" 5
    lacks steps leak
}

test_a_served_device_never_gets_a_later_header() {
    use_fake_driver
    export FAKE_DEVICES=A,A
    echo '#define N 1' >n.h
    answer a.cl N '#include "n.h"'
    prebuild "$CLIENT" source=a.cl options=-I. build
    export FAKE_LOG=$WORK/steps
    local start=("$CLIENT" source=a.cl options=-I. devices=0 build)
    served 1 2 "${start[@]}" 'spawn=sed -i s/1/2/ n.h' devices=1 build devices=01 run \
        'spawn=sed -i s/2/3/ n.h' devices=1 build devices=01 run
    printed 1 2 1 3
    echo '#define N 1' >n.h
    served 1 1 "${start[@]}" 'spawn=echo "#error broken" >n.h' devices=1 build devices=0 \
        regardless run
    has out 'build failed: -11, status -2'
    lacks out kiln:
    equal "$(tail -n 1 out)" 1
    lacks steps leak
}

test_a_malformed_call_leaves_the_build_in_place() {
    prebuilt_client
    served 1 0 "$CLIENT" source=a.cl options=-DN=4 build malformed run
    printed -30 5
}

test_a_sub_device_is_served_and_told_why_not() {
    answer a.cl N
    prebuild "$CLIENT" source=a.cl options=-DN=4 build
    expect 1 kiln run --strict app.kiln -- "$CLIENT" divide devices=0 source=a.cl options=-DN=4 build \
        run options=-DN=5 build
    equal "$(head -n 1 out)" 4
    has out 'build failed: -11, status -2: kiln: no usable binary'
}

test_a_build_is_stored_by_the_time_that_it_returns() {
    prebuilt_client
    export FAKE_LOG=$WORK/steps KILN_CACHE_DIR=$WORK/cache FAKE_FAULTS=export:slow
    served 0 1 "$CLIENT" source=a.cl options=-DN=9 build 'spawn=cp -r cache then'
    lacks steps leak
    KILN_CACHE_DIR=$WORK/then served 1 0 "$CLIENT" source=a.cl options=-DN=9 build run
    printed 10
}

test_sixteen_threads() {
    prebuilt_client
    export FAKE_LOG=$WORK/steps
    served 65 0 "${client[@]}" threads=16
    printed 5 640
    lacks steps leak
    export OPENCL_LAYERS=$BUILD/lib/libkiln-layer.so
    expect 0 env KILN_BUNDLE=app.kiln KILN_CACHE_DIR=cache "${client[@]}" threads=16 \
        options=-DN=1 build threads=16
    printed 5 640 256
}

test_a_miss_is_served_from_the_local_cache_next_time() {
    prebuilt_client
    export KILN_CACHE_DIR=$WORK/cache
    served 0 1 "$CLIENT" source=a.cl options=-DN=9 build run
    KILN_LOG=1 served 1 0 "$CLIENT" source=a.cl options=-DN=9 build run save=binary
    printed 10
    has err "from the local cache"
    expect 0 "$CLIENT" binary=binary build run
    printed 10
}
