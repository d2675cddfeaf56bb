# shellcheck shell=bash disable=SC2016 # inner shells expand what is in single quotes
# `kiln run`: getting in front of the program, and standing in for it towards the caller.
# shellcheck source=tests/unmodified.sh
source "$ROOT/tests/unmodified.sh"

test_each_route_serves_and_each_call_is_handled_once() {
    prebuilt_client
    export FAKE_LOG=$WORK/steps
    for unused in NOTHING OPENCL_LAYERS LD_PRELOAD; do
        : >steps
        served 1 0 env -u "$unused" "${client[@]}"
        printed 5
        lacks err passed
        equal "$(grep -c '^load' steps)" 1
        lacks steps build
        lacks steps leak
    done
}

test_preloading_finds_a_loader_outside_the_global_scope() {
    prebuilt_client
    served 1 0 env -u OPENCL_LAYERS "$BUILD/tests/plugin_host" "$BUILD/tests/client.so" \
        "${client[@]:1}"
    printed 5
}

test_variables_set_by_hand_work_and_print_nothing() {
    prebuilt_client
    export FAKE_LOG=$WORK/steps
    for route in OPENCL_LAYERS LD_PRELOAD; do
        expect 0 env "$route=$BUILD/lib/libkiln-layer.so" KILN_BUNDLE=absent.kiln:app.kiln \
            ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS:-}" "${client[@]}"
        printed 5
        equal "$(cat err)" ""
        lacks steps build
    done
    expect 0 env OPENCL_LAYERS="$BUILD/lib/libkiln-layer.so" KILN_BUNDLE=app.kiln KILN_LOG=1 \
        "${client[@]}" options=-DN=9 build
    has err "kiln: hit $(sed -n 's/.*build: //p' kernels/kiln.yaml) [-DN=4]: from the bundle"
    has err "[-DN=9]: unknown-variant"
}

test_the_users_layer_sees_what_it_would_without_kiln() {
    prebuilt_client
    export OPENCL_LAYERS=$BUILD/tests/tracer.so
    served 1 0 "${client[@]}"
    equal "$(grep traced err)" "traced: build"
    # A process that has used OpenCL hands the whole list on to its children.
    served 2 0 "${client[@]}" "spawn=${client[*]@Q}"
    equal "$(grep -c traced err)" 2
}

test_serving_has_no_hand_in_launches() {
    nm -D "$BUILD/lib/libkiln-layer.so" >symbols
    has symbols "T clBuildProgram"
    lacks symbols clEnqueue
    lacks symbols clSetKernelArg
    lacks symbols "T kiln_"
    equal "$(grep -c ' [Uw] cl[A-Z]' symbols || true)" 0
}

test_the_modules_hold_nothing_that_only_a_runtime_uses() {
    for module in layer machine record; do
        nm "$BUILD/lib/libkiln-$module.so" >symbols
        has symbols kiln_host
        for name in ' w cl' kiln_loader kiln_preload kiln_kernel_path kiln_tell_recorder; do
            lacks symbols "$name"
        done
    done
}

test_output_and_exit_status_are_the_programs() {
    prebuilt_client
    expect 7 kiln run app.kiln -- "${client[@]}" exit=7
    printed 5
    equal "$(cat err)" ""
    expect 0 kiln run app.kiln cat - <<<"--stats"
    printed --stats
    expect 127 kiln run app.kiln -- ./absent
    equal "$(cat err)" "kiln: cannot run ./absent: No such file or directory"
    expect 126 kiln run app.kiln -- ./a.cl
    expect 2 kiln run app.kiln
    equal "$(ls -A "$TMPDIR")" ""
}

test_signals_reach_the_program_and_its_own_is_passed_on() {
    prebuilt_client
    kiln run app.kiln -- sh -c 'trap "exit 9" USR1; : >ready; while :; do sleep 0.02; done' 2>err &
    await ready
    kill -USR1 $!
    expect 9 wait $!

    kiln run app.kiln -- "${client[@]}" pause >/dev/null &
    await paused
    kill -TERM $!
    expect 143 wait $!
    equal "$(ls -A "$TMPDIR")" ""
    # Kiln itself dies of the signal, which a shell's 128 + N does not show.
    expect 0 perl -e 'system(@ARGV); print $? & 127' kiln run app.kiln -- sh -c 'kill -TERM $$'
    printed 15
}

test_the_program_inherits_the_callers_signal_settings() {
    prebuilt_client
    # Only the first 32: glibc keeps a later one for itself, in any process that has had a thread.
    local show=(sed -En 's/^(Sig(Blk|Ign)).*(.{8})$/\1 \3/p' /proc/self/status)
    expect 0 env --ignore-signal=HUP,CHLD --block-signal=USR2 "${show[@]}"
    mv out direct
    expect 0 env --ignore-signal=HUP,CHLD --block-signal=USR2 kiln run app.kiln -- "${show[@]}"
    cmp out direct
}

test_warns_when_it_never_saw_opencl() {
    prebuilt_client
    expect 0 kiln run app.kiln -- env -u OPENCL_LAYERS -u LD_PRELOAD "${client[@]}"
    has err "never saw an OpenCL call"
}

test_strict_fails_the_build_and_the_run() {
    prebuilt_client
    export FAKE_LOG=$WORK/steps
    expect 0 kiln run --strict app.kiln -- "${client[@]}"
    expect 1 kiln run --strict app.kiln -- "${client[@]}" options=-DN=9 build run
    has out "build failed: -11, status -2: kiln: no usable binary"
    has err "strict mode refused 1 build"
    has err "unknown-variant: no bundle has this source with these options"
    lacks steps build
    expect 4 kiln run --strict app.kiln -- "${client[@]}" options=-DN=9 build exit=4
    expect 0 env KILN_DISABLE=1 kiln run --strict --stats app.kiln -- "${client[@]}"
    has err "1  disabled"
    has steps build
}

test_stats_name_the_field_that_differs() {
    prebuilt_client
    FAKE_VERSION=2.0 served 0 2 "${client[@]}" build
    printed 5
    has err "2  other-target: "
    has err 'driver version is "2.0" here and "1.0" in the bundle'
}

test_a_missing_or_damaged_bundle_never_stops_the_program() {
    prebuilt_client
    mv app.kiln whole.kiln
    served 0 1 "${client[@]}"
    printed 5
    has err "warning: cannot open app.kiln"
    has err "1  no-bundle"

    local size at
    size=$(stat -c %s whole.kiln)
    for ((at = 0; at < size; at += size / 24)); do
        head -c "$at" whole.kiln >app.kiln
        expect 0 kiln run app.kiln -- "${client[@]}"
        printed 5
        cp whole.kiln app.kiln
        printf 'damage' | dd of=app.kiln bs=1 seek="$at" conv=notrunc status=none
        expect 0 kiln run --stats app.kiln -- "${client[@]}"
        printed 5
        cat err >>reasons
    done
    has reasons "1  damaged"
}

test_works_from_any_prefix_and_with_any_bundle_path() {
    prebuilt_client
    local prefix="$WORK/Jörg 测试/\$LIB: my tools"
    mkdir -p "$prefix/bin" "$prefix/lib" elsewhere "temporary files"
    cp "$BUILD/bin/kiln" "$prefix/bin"
    cp "$BUILD"/lib/libkiln-{layer,record}.so "$prefix/lib"
    cp app.kiln "$prefix/a:b.kiln"
    ln -s "$prefix/bin/kiln" linked
    for unused in OPENCL_LAYERS LD_PRELOAD; do
        TMPDIR="$WORK/temporary files" expect 0 ./linked run --strict --stats \
            "${prefix#"$WORK/"}/a:b.kiln" -- env -u "$unused" -C elsewhere "$CLIENT" \
            source=../a.cl options=-DN=4 build run
        printed 5
        has err "1 hit"
    done
    expect 0 ./linked record -o again -- "${client[@]}"
    diff -r again kernels
    rm "$prefix/lib/libkiln-layer.so"
    expect 1 ./linked run app.kiln -- true
    has err "libkiln-layer.so is missing"
}
