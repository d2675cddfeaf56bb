# shellcheck shell=bash
# Kiln inside a program that does as it likes, in a seeded order. Its output through libkiln and each
# layer must equal its output without Kiln. TEST_SCALE=20 tries more orders; TEST_SEED is the first.
# shellcheck source=tests/unmodified.sh
source "$ROOT/tests/unmodified.sh"
# shellcheck source=tests/learning.sh
source "$ROOT/tests/learning.sh"

MACHINE=(env -u KILN_MACHINE "OPENCL_LAYERS=$BUILD/lib/libkiln-machine.so")

stop_jobs() {
    while is_learning; do
        hurry_jobs
        job_ids | xargs -r kill 2>/dev/null || true
        sleep 0.05
    done
}

# live SEED ROUTE: one life of tests/programs/restless.c in a new folder, into `out` and `err`.
live() {
    local program=("$BUILD/tests/restless" "$1") named=(env KILN_BUNDLE=bundles KILN_CACHE_DIR=cache)
    rm -rf life && mkdir -p life/{bundles,driver} && cd life || return
    export POCL_CACHE_DIR=$PWD/driver TMPDIR=$PWD KILN_LOG=1
    CACHE=$PWD/cache/kiln
    cp ../app.kiln bundles
    case $2 in
    alone) expect 0 "${program[@]}" ;;
    static | shared) expect 0 "${named[@]}" LD_LIBRARY_PATH=.. "${program[@]}" "../builder-$2.so" ;;
    one-call) expect 0 "${named[@]}" BUILDER_ONE_CALL=1 "${program[@]}" ../builder-static.so ;;
    layer)
        expect 0 env KILN_CACHE_DIR=cache kiln run --stats bundles -- "${program[@]}"
        equal "$(sed -En 's/^kiln: ([0-9]+) hits? in .*, ([0-9]+) miss.*/\1 + \2/p' ../err | xargs expr)" "$(grep -c ^built ../out)"
        ;;
    record)
        expect 0 kiln record -o kernels -- "${program[@]}"
        equal "$(grep -c 'kernel: mark' kernels/kiln.yaml)" "$(grep ^launched ../out | sort -u | wc -l)"
        ;;
    machine)
        cp -a ../learned cache
        expect 0 "${MACHINE[@]}" XDG_CACHE_HOME="$PWD/cache" "${program[@]}"
        stop_jobs
        ;;
    esac
    cd "$WORK" || return
}

# TEST_SCALE=10 gives ten seeds for each of these, and TEST_SEED names the first.
test_a_restless_program_gets_what_it_gets_without_kiln() {
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'a sanitizer makes the calls that are forbidden'
    umask 022
    chmod 755 .
    cp "$BUILD"/tests/builder-{static,shared}.so "$BUILD/lib/libkiln.so.0" .
    prebuild "$BUILD/tests/restless" all
    CACHE=$WORK/learned/kiln
    expect 0 "${MACHINE[@]}" XDG_CACHE_HOME="$WORK/learned" "$BUILD/tests/restless" all
    await_jobs

    local seed=${TEST_SEED:-1} routes route
    for _ in $(seq "${TEST_SCALE:-1}"); do
        for routes in 'static one-call layer' 'shared machine record'; do
            echo "seed $seed"
            live "$seed" alone
            mv out expected
            for route in $routes; do
                echo "through $route"
                live "$seed" "$route"
                diff expected out
                [[ $route == record ]] || has err 'kiln: '
            done
            ((++seed))
        done
    done
}

test_nothing_is_left_to_a_thread_or_to_exit() {
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'a sanitizer adds handlers of its own'
    destructors() { size -A "$1" | awk '$1 == ".fini_array" { print $2 }'; }
    for library in "$BUILD"/lib/libkiln{,-layer,-machine,-record}.so; do
        nm -Du "$library" >imports
        for name in atexit on_exit pthread_key_create; do lacks imports "$name"; done
        [[ $library == */libkiln.so ]] || lacks imports pthread_create
        equal "$(destructors "$library")" "$(destructors "$BUILD/tests/tracer.so")"
    done
}

test_a_program_ends_while_another_thread_is_storing() {
    use_fake_driver
    answer a.cl N
    expect 0 env OPENCL_LAYERS="$BUILD/lib/libkiln-layer.so" KILN_CACHE_DIR=cache FAKE_LOG=steps \
        FAKE_FAULTS=export:hang timeout 60 "$BUILD/tests/guarded" "load=$BUILD/tests/client.so" \
        'beside=source=a.cl options=-DN=3 build' 'sh=until grep -qs ^export steps; do sleep 0.01; done'
    equal "$(cat out err)$(find . -name '*.kiln' -o -name '.kiln-tmp-*')" ''
}

# checked COMMAND...: a miss through it starts a job, and neither that nor the hit draws a report.
checked() {
    use_fake_driver
    answer a.cl 'N + 2'
    CACHE=$XDG_CACHE_HOME/kiln
    for outcome in miss hit; do
        expect 0 "${MACHINE[@]}" KILN_LOG=1 "$@" source=a.cl options=-DN=6 build run
        equal "$(cat out) $(cut -d' ' -f2 err | xargs)" "8 $outcome"
        await_jobs
    done
    # Nor does a miss in a program that would notice a child.
    expect 0 "${MACHINE[@]}" env --block-signal=CHLD "$@" source=a.cl options=-DN=7 build run
    equal "$(cat out err)" 9
    await_jobs
}

sanitized() {
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'the layer has a sanitizer of its own'
    cc -w "-fsanitize=$1" "$ROOT/tests/programs/client.c" -o sanitized -lOpenCL 2>/dev/null ||
        skip "cc has no $1 sanitizer"
    checked setarch -R ./sanitized
}

test_a_program_under_threadsanitizer_learns() {
    sanitized thread
}

test_a_program_under_addresssanitizer_learns() {
    sanitized address
}

test_a_program_under_valgrind_learns() {
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'valgrind cannot run a sanitized program'
    command -v valgrind >/dev/null || skip 'valgrind is not installed'
    checked valgrind -q --leak-check=full --error-exitcode=9 "$CLIENT"
}
