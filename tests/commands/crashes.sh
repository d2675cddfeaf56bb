# shellcheck shell=bash
# A binary that crashes its driver does so once, and a kill loses nothing for good.

# shellcheck source=tests/fleet.sh
source "$ROOT/tests/fleet.sh"

start() {
    use_fake_driver
    ulimit -c 0
    export KILN_CACHE_DIR=$WORK/cache
    mkdir lib
    printf 'kernel void %s(global int *out) { out[0] = N + %s; }\n' answer 0 probe 1 >lib/a.cl
    echo 'programs: [{source: a.cl, kernels: [answer, probe], matrix: {N: [40, 50]}}]' >lib/kiln.yaml
    kiln build -q lib -o app.kiln
}

# starts COUNT COMMAND...: what each run printed, or X where it crashed.
starts() {
    for _ in $(seq "$1"); do "${@:2}" || echo X; done 2>/dev/null | paste -sd,
}

marks() {
    find "$KILN_CACHE_DIR" -name '*.mark' | wc -l
}

# Leaves a process in the middle of loading `answer -DN=40`, with its number in `loader`.
stall() {
    FAKE_LOG=$WORK/stalled FAKE_FAULTS=load:hang "$BUILD/tests/ask" app.kiln answer -DN=40 &
    loader=$!
    trap 'kill -KILL $loader 2>/dev/null || true' EXIT
    until grep -qs '^load' stalled; do sleep 0.02; done
}

test_at_every_step_of_a_load_from_a_bundle_or_the_cache() {
    start
    for step in create load kernel; do
        rm -rf cache
        export FAKE_FAULTS=$step:crash:N=4
        equal "$(starts 3 ask app.kiln answer -DN=40)" 'X,40 source crashed,40 source crashed'
        equal "$(starts 3 ask '' @lib/a.cl -DN=41)" '42 source no-bundle,X,42 source crashed'
        equal "$(ask app.kiln answer -DN=50)" '50 bundle none'
    done
}

test_under_the_layer() {
    start
    export FAKE_FAULTS=kernel:crash OPENCL_LAYERS=$BUILD/lib/libkiln-layer.so KILN_BUNDLE=app.kiln
    equal "$(starts 3 "$BUILD/tests/client" source=lib/a.cl options=-DN=40 build run)" X,40,40
}

test_at_another_kernel_than_the_first() {
    start
    export FAKE_CRASHING_KERNEL=probe
    local both=(ask app.kiln answer -DN=40 probe -DN=40)
    starts 2 "${both[@]}" >out
    has out 'X,40 source crashed,41 source crashed'
    # A retry makes every kernel, or one that passed would wipe the count and start the crashes over.
    equal "$(starts 20 "${both[@]}" | tr , '\n' | grep -c X)" 1
}

test_a_fresh_binary_takes_the_place_of_a_shipped_one_that_crashed() {
    start
    FAKE_PAD=100 kiln build -q lib -o app.kiln --force
    equal "$(FAKE_FAULTS=load:crash starts 1 ask app.kiln answer -DN=40)" X
    equal "$(starts 12 ask app.kiln answer -DN=40 | tr , '\n' | uniq -c | xargs)" '1 40 source crashed 11 40 cache none'
    # With the fresh one gone, the other may have been killed for nothing, and has its turn again.
    for _ in {1..7}; do rm -f cache/*.kiln && ask app.kiln answer -DN=40; done >out
    equal "$(uniq -c out | xargs)" '6 40 source crashed 1 40 bundle none'
}

test_a_start_counts_once_however_often_it_asks() {
    start
    export FAKE_FAULTS=load:crash
    local requests=()
    for _ in {1..20}; do requests+=(@lib/a.cl -DN=1); done
    ask '' @lib/a.cl -DN=1
    equal "$(starts 5 ask '' "${requests[@]}" | tr , '\n' | uniq -c | xargs)" '1 X 80 2 source crashed'
}

test_explain_foretells_each_start_and_counts_as_none() {
    start
    FAKE_FAULTS=load:crash starts 1 ask app.kiln answer -DN=40
    for _ in {1..7}; do
        expect 1 kiln explain app.kiln answer -DN=40
        has out crashed
        equal "$(ask app.kiln answer -DN=40)" '40 source crashed'
    done
    expect 0 kiln explain app.kiln answer -DN=40
    equal "$(ask app.kiln answer -DN=40)" '40 bundle none'
}

test_a_mark_costs_a_hit_ten_system_calls() {
    command -v strace || skip 'strace is not installed'
    strace -o /dev/null true || skip 'this machine allows no tracing'
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'a sanitizer does not run under a tracer'
    start
    ask app.kiln answer -DN=40
    export KILN_STATS=0 # counts.sh tests what counting adds
    # What a second hit adds, so that opening the cache does not count.
    second_hit() {
        strace -o one -e 'trace=!%memory' "$BUILD/tests/ask" app.kiln answer -DN=40 >/dev/null
        strace -o two -e 'trace=!%memory' "$BUILD/tests/ask" app.kiln answer -DN=40 answer -DN=50 >/dev/null
        echo $(($(wc -l <two) - $(wc -l <one)))
    }
    local added=$(($(second_hit) - $(KILN_CACHE_DIR='' second_hit)))
    ((added <= 10)) || fail "it costs $added"
}

test_a_driver_whose_binaries_all_differ_crashes_once_too() {
    start
    export FAKE_FAULTS=load:crash
    for pad in 1 2 3 4 5; do FAKE_PAD=$pad starts 1 ask '' @lib/a.cl -DN=1; done >out
    equal "$(grep -c X out)" 1
}

test_a_new_driver_has_a_new_chance() {
    start
    equal "$(FAKE_FAULTS=load:crash starts 3 ask '' @lib/a.cl -DN=1)" '2 source no-bundle,X,2 source crashed'
    equal "$(FAKE_VERSION=2.0 starts 2 ask '' @lib/a.cl -DN=1)" '2 source no-bundle,2 cache none'
}

test_a_load_under_way_is_no_crash_and_a_kill_costs_seven_builds() {
    start
    stall
    equal "$(starts 2 ask app.kiln answer -DN=40)" '40 bundle none,40 bundle none'
    kill -KILL $loader
    wait $loader || true
    cp -a cache strict
    equal "$(KILN_STRICT=1 KILN_CACHE_DIR=$WORK/strict ask app.kiln answer -DN=40)" '40 bundle none'
    equal "$(starts 9 ask app.kiln answer -DN=40 | tr , '\n' | uniq -c | xargs)" '7 40 source crashed 2 40 bundle none'
    equal "$(marks)" 0
}

test_many_processes_at_once_see_no_crash() {
    start
    for i in {1..6}; do
        starts 15 ask app.kiln answer -DN=40 >"answers$i" &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    equal "$(cat answers? | tr , '\n' | uniq -c | xargs) $(marks)" '90 40 bundle none 0'
}

test_a_full_or_read_only_cache_still_hits_and_remembers() {
    unshare -rm true || skip 'this machine allows no private mounts'
    start
    mkdir cache
    # shellcheck disable=SC2016
    expect 0 unshare -rm sh -c 'mount -t tmpfs -o size=16k none cache && ! cat /dev/zero >cache/all || exit
        "$0" app.kiln answer -DN=50
        export FAKE_FAULTS=load:crash:N=4
        "$0" app.kiln answer -DN=40
        "$0" app.kiln answer -DN=40
        touch -d "1 minute ago" cache/.kiln-marks-*/* && mount -o remount,ro cache || exit
        "$0" app.kiln answer -DN=40 answer -DN=50' "$BUILD/tests/ask"
    equal "$(xargs <out)" '50 bundle none 40 source crashed 40 source crashed 50 bundle none'
}

test_the_command_lists_no_marks_and_removes_the_old_ones() {
    start
    for n in 40 50; do FAKE_FAULTS=load:crash starts 1 ask app.kiln answer -DN=$n; done
    equal "$(kiln cache --json | jq '.entries | length') $(marks)" '0 2'
    touch -d '100 days ago' "$(find cache -name '*.mark' | head -1)"
    kiln cache trim -q
    equal "$(marks)" 1
    kiln cache clear -q
    equal "$(ls -A cache)" ''
}
