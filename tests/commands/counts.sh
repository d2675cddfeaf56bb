# shellcheck shell=bash
# The hits, misses and time saved that `kiln status` shows. tests/unit/counts.c tests their file.
# shellcheck source=tests/machine.sh
source "$ROOT/tests/machine.sh"
# shellcheck source=tests/learning.sh
source "$ROOT/tests/learning.sh"

CLIENT=$BUILD/tests/client

# Each compile takes 30 ms. app.kiln has a.cl for N=1, and the user's cache is $CACHE.
start() {
    use_fake_driver
    export FAKE_WORK=30000
    CACHE=$XDG_CACHE_HOME/kiln
    echo 'kernel void answer(global int *out) { out[0] = N; }' >a.cl
    echo 'kernel void probe(global int *out) { out[0] = N; }' >probe.cl
    kiln build -q a.cl -DN=1 -o app.kiln
}

# runs N [PROGRAM]: builds a.cl under `kiln run`.
runs() {
    equal "$(kiln run app.kiln -- "${2:-$CLIENT}" source=a.cl "options=-DN=$1" build run)" "$1"
}

counted() {
    kiln status --json "${@:2}" | jq -c ".counts | $1"
}

# compiled LEAST MOST: the seconds that the hits stand for, of which they saved all but their own.
compiled() {
    equal "$(counted ".compile_seconds | if . >= $1 and . <= $2 then true else . end")" true
    equal "$(counted '.hit_seconds > 0 and (.compile_seconds - .hit_seconds - .saved_seconds | fabs) < 1e-5')" true
}

test_kiln_run_counts_each_application_and_what_it_saved() {
    start
    expect 0 kiln status
    has out 'No build has been counted yet.'
    cp "$CLIENT" other
    runs 1
    runs 1
    runs 2
    runs 1 ./other
    echo 'kernel void answer(global int *out) { out[0] = 3; } constant char at[] = __TIME__;' >time.cl
    kiln run app.kiln -- ./other source=time.cl build
    equal "$(counted '[.hits, .misses, .untimed_hits, .hits_from, .miss_reasons]')" \
        '[3,2,0,{"bundle":3,"machine":0,"cache":0},{"unknown-variant":1,"unkeyable":1}]'
    equal "$(counted '[.applications[] | [.name, .hits, .misses]] | sort')" '[["client",2,1],["other",1,1]]'
    equal "$(counted '[.hits, .misses]' --application other)" '[1,1]'
    equal "$(counted '.miss_seconds >= 0.06 and now - .first < 900 and .first <= .last')" true
    compiled 0.085 0.15
    expect 0 kiln status
    has out 'hits    2 of 3 (66%): 2 from a bundle'
    has out ': 1 unknown-variant, 1 unkeyable'
    grep -Eq '^  saved   -?[0-9.]+ m?s$' out
}

test_kiln_run_with_no_bundle_shows_what_learning_saved() {
    start
    for _ in 1 2 3; do kiln run -- "$CLIENT" source=a.cl options=-DN=2 build; done
    equal "$(counted '[.hits_from.cache, .untimed_hits, .miss_reasons]')" '[2,0,{"no-bundle":1}]'
    equal "$(kiln status --json | jq -c '[.cache.entry_count, .counts.applications[].name]')" \
        "$(kiln cache --json | jq -c '[(.entries | length), .applications[].name]')"
    compiled 0.056 0.12
}

test_a_bundle_from_elsewhere_saves_an_unknown_time_until_a_miss_has_been_timed() {
    start
    mv app.kiln timed.kiln
    rm -r "$CACHE"
    KILN_STATS=0 kiln build -q a.cl -DN=1 -o app.kiln
    cmp app.kiln timed.kiln
    runs 1
    equal "$(counted '[.hits, .untimed_hits, .saved_seconds, .hit_seconds]')" '[1,1,0,0]'
    expect 0 kiln status
    has out 'saved   unknown, for 1 hit whose compile was never timed here'

    kiln build -q a.cl -DN=2 -o two.kiln
    kiln run two.kiln -- "$CLIENT" source=a.cl options=-DN=1 build
    FAKE_WORK=0 kiln run two.kiln -- "$CLIENT" source=a.cl options=-DN=1 build # as from the driver's cache
    runs 1
    equal "$(counted '[.hits, .untimed_hits]')" '[2,1]'
    compiled 0.029 900
}

test_a_worker_that_waits_is_not_taken_to_compile() {
    start
    FAKE_DELAY=200000 kiln build -q a.cl -DN=1 -o app.kiln --force
    runs 1
    compiled 0.028 0.06
}

test_a_compile_and_its_link_save_their_time_once() {
    start
    export FAKE_LINK=1
    kiln record -o recorded -- "$CLIENT" source=a.cl options=-DN=1 compile link run
    kiln build -q recorded -o app.kiln
    equal "$(counted '.hits + .misses')" 0
    kiln run --strict app.kiln -- "$CLIENT" source=a.cl options=-DN=1 compile link run
    equal "$(counted '[.hits, .untimed_hits]')" '[2,0]'
    compiled 0.057 0.085
}

test_counts_are_reset_only_when_asked() {
    start
    cp "$CLIENT" other
    runs 1
    runs 1 ./other
    kiln cache clear -q
    expect 1 kiln status --reset --application othr
    has err 'no application "othr" has been counted (did you mean "other"?)'
    expect 2 kiln status --reset --application ''
    equal "$(counted .hits)" 2
    expect 0 kiln status --reset --application other
    equal "$(counted '[.applications[].name]')" '["client"]'
    equal "$(counted '[.hits, .applications, .first]' --reset)" '[0,[],null]'
    runs 1
    compiled 0.028 0.06
    expect 2 kiln status --dir nowhere
    has err 'there is no folder "nowhere"'
}

test_a_name_stays_text() {
    start
    local name=$'Jörg "%s%n" ..\e[2J'
    cp "$CLIENT" "$name"
    cp "$CLIENT" $'bad\xff'
    runs 1 "./$name"
    runs 1 $'./bad\xff'
    equal "$(counted '[.applications[].name] | sort')" '["Jörg \"%s%n\" ..?[2J","bad\\xff"]'
    expect 0 kiln status
    has out 'Jörg "%s%n" ..?[2J'
    kiln status --reset --application $'bad\xff'
    equal "$(counted .hits)" 1
}

test_nothing_is_written_where_the_cache_would_not_be() {
    start
    rm -r "$CACHE"
    local setting
    for setting in KILN_STATS=0 KILN_LEARN=off KILN_DISABLE=1; do
        (export "${setting?}" && runs 1 && runs 2)
    done
    KILN_STATS=0 expect 0 kiln status
    has out 'Counting is off'
    chmod o+w "$XDG_CACHE_HOME"
    runs 1
    chmod o-w "$XDG_CACHE_HOME"
    (unset XDG_CACHE_HOME && HOME=$WORK/gone runs 1)
    OPENCL_LAYERS=$BUILD/lib/libkiln-layer.so KILN_BUNDLE=app.kiln "$CLIENT" source=a.cl options=-DN=1 build
    KILN_STATS=0 KILN_CACHE_DIR=named runs 2
    [[ ! -e $CACHE && ! -e gone ]]
    equal "$(counted .misses --dir named)" 0

    # Nor is a cache made again that was removed under the program.
    kiln run app.kiln -- "$CLIENT" source=a.cl options=-DN=1 build "spawn=rm -r '$CACHE'" build
    [[ ! -e $CACHE ]]
    # Nor are Kiln's own workers counted.
    kiln run app.kiln -- env KILN_PROBE_FILE= kiln build -q a.cl -DN=5 -o five.kiln
    equal "$(counted '.hits + .misses')" 0
}

test_a_program_in_a_sandbox_is_not_counted() {
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'a sanitizer makes calls of its own'
    start
    local steps='source=a.cl options=-DN=1 build'
    expect 0 kiln run app.kiln -- "$BUILD/tests/guarded" "load=$BUILD/tests/client.so" "run=$steps" kill=reboot "run=$steps"
    equal "$(counted .hits)" 1
    # A program that names its folder stores under its filter, which need not allow counting.
    for _ in 1 2; do
        "$BUILD/tests/guarded" "load=$BUILD/tests/client.so" kill=reboot exec \
            "$BUILD/tests/one_call" cache=own options=-DN=1 build=probe.cl
    done
    equal "$(kiln status --json --dir own | jq -c '[.cache.entry_count, .counts.hits, .counts.misses]')" '[1,0,0]'
}

test_a_file_that_is_not_the_users_own_is_left_alone() {
    start
    local file=$CACHE/.kiln-counts-v1-$EUID
    echo mine >victim
    ln -sf "$WORK/victim" "$file"
    runs 1
    equal "$(cat victim)" mine
    expect 0 kiln status
    has err "cannot read the counts in $file: it is not a file of yours alone"
    rm "$file" && mkfifo "$file"
    runs 1
    expect 1 kiln status --reset
    rm "$file"
    runs 1
    equal "$(counted .hits)" 1
}

test_libkiln_counts_where_it_has_a_cache_and_no_build_counts_twice() {
    start
    "$BUILD/tests/ask" app.kiln answer -DN=1
    equal "$(counted .hits)" 0
    KILN_CACHE_DIR=named "$BUILD/tests/ask" '' @probe.cl -DN=1 @probe.cl -DN=1
    equal "$(KILN_CACHE_DIR=named counted '[.applications[] | .name, .hits_from.cache, .miss_reasons]')" \
        '["ask",1,{"no-bundle":1}]'
    KILN_CACHE_DIR=named compiled 0.029 900

    "$BUILD/tests/one_call" options=-DN=1 build=probe.cl build=probe.cl
    equal "$(counted '[.hits, .misses]')" '[1,1]'
    KILN_CACHE_DIR=$CACHE kiln run app.kiln -- "$BUILD/tests/ask" '' @probe.cl -DN=2
    equal "$(counted '[.hits, .misses]')" '[1,2]'
    KILN_MACHINE=1 OPENCL_LAYERS=$BUILD/lib/libkiln-machine.so "$BUILD/tests/one_call" options=-DN=3 build=probe.cl
    await_jobs
    equal "$(counted '[.hits, .misses]')" '[1,3]'
}

test_threads_of_many_processes_are_all_counted() {
    start
    kiln run --stats app.kiln -- sh -c "for i in 1 2 3 4; do '$CLIENT' source=a.cl options=-DN=1 build threads=8 & done; wait" \
        >/dev/null 2>err
    has err '132 hits'
    equal "$(counted '[.hits, .misses]')" '[132,0]'
}

test_a_machine_shows_what_its_bundles_and_its_learning_saved() {
    private_machine
    export HOME=/var/cache/home FAKE_WORK=30000
    unset KILN_LEARN XDG_CACHE_HOME
    mkdir "$HOME"
    mount -t tmpfs -o size=4m,mode=700,uid=65534 tmpfs "$HOME"
    CACHE=$HOME/.cache/kiln
    kiln enable -q
    install_bundle one 1
    kiln update -q
    # What an update reuses keeps its time.
    mkdir both && cp one.cl both && echo 'kernel void other(global int *out) { }' >both/other.cl
    kiln build -q both --source-only -o "$BUNDLES/one.kiln" 2>/dev/null
    FAKE_WORK=0 kiln update -q
    kiln() { as_user "$PREFIX/bin/kiln" "$@"; }

    head -c 4m /dev/zero >"$HOME/full" || true
    as_user client source=one.cl build
    [[ ! -e $CACHE/.kiln-counts-v1-65534 ]]
    rm "$HOME/full"
    as_user client source=one.cl build
    equal "$(counted '[.hits_from.machine, .misses]')" '[1,0]'
    compiled 0.028 0.06
    kiln status --reset

    echo 'kernel void answer(global int *out) { out[0] = 2; }' >two.cl
    FAKE_DELAY=100000 as_user client source=two.cl build
    await_jobs
    as_user client source=two.cl build
    equal "$(counted '[.hits_from.cache, .miss_reasons]')" '[1,{"no-bundle":1}]'
    compiled 0.028 0.06
    expect 0 kiln status
    has out 'holds   1 entry'
    has out '1 from the local cache'

    mount -o remount,ro "$HOME"
    equal "$(as_user client source=one.cl build run)" 1
    equal "$(counted .hits)" 1
    equal "$("$PREFIX/bin/kiln" status --json | jq -c '[.cache, .counts.hits]')" '[null,0]'
}

test_on_pocl_the_time_includes_the_code_for_each_launch() {
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'a sanitizer would slow only one side'
    echo 'kernel void answer(global int *out) { out[0] = 1; }' >a.cl
    local steps=(source=a.cl build 'run=64,1' 'run=64,2' 'run=64,4' 'run=64,8') cold TIMEFORMAT='%U + %S'
    kiln record -o recorded -- "$CLIENT" "${steps[@]}"
    kiln build -q recorded -o app.kiln
    POCL_KERNEL_CACHE=0 kiln run --strict app.kiln -- "$CLIENT" "${steps[@]}"
    equal "$(counted .hits)" 0
    kiln run --strict app.kiln -- "$CLIENT" "${steps[@]}"
    cold=$({ time POCL_CACHE_DIR=$WORK/cold "$CLIENT" "${steps[@]}" >/dev/null; } 2>&1)
    compiled "($cold) * 0.55" "($cold) * 1.6"
}

test_status_says_what_the_cache_holds_and_what_waits() {
    start
    export KILN_CACHE_DIR=$WORK/named KILN_CACHE_LIMIT=1M FAKE_LINK=1
    "$BUILD/tests/ask" '' @probe.cl -DN=1
    kiln run app.kiln -- "$CLIENT" source=a.cl options=-DN=7 compile
    equal "$(kiln status --json | jq -c '.cache | [.folder, .entry_count, .size, .limit, .waiting, .failed, .learning]')" \
        "[\"$WORK/named\",2,$(cat named/*.kiln | wc -c),1048576,1,0,false]"
    expect 0 kiln status
    has out 'to do   1 to build'
    kiln cache finish -q
    truncate -s 50 "$(find named -name '*.kiln' | head -n 1)"
    equal "$(kiln status --json | jq -c '.cache | [.waiting, .failed]')" '[0,1]'
}

test_the_golden_counts_are_read_and_added_to() {
    start
    mkdir old
    gzip -dc "$ROOT/tests/golden/v1-counts.gz" >"old/.kiln-counts-v1-$EUID"
    chmod 600 old/.kiln-counts-*
    equal "$(counted . --dir old)" "$(jq -c . "$ROOT/tests/golden/v1-counts.json")"
    KILN_CACHE_DIR=old runs 1
    equal "$(counted .hits --dir old --application client)" 3
}

test_counting_costs_a_hit_ten_system_calls() {
    command -v strace || skip 'strace is not installed'
    strace -o /dev/null true || skip 'this machine allows no tracing'
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'a sanitizer does not run under a tracer'
    start
    export KILN_CACHE_DIR=$CACHE
    runs 1
    calls() {
        OPENCL_LAYERS=$BUILD/lib/libkiln-layer.so KILN_BUNDLE=app.kiln \
            strace -o calls -e 'trace=!%memory,%clock' "$CLIENT" source=a.cl options=-DN=1 build "$@" >/dev/null
        grep -vc '^write(1,' calls
    }
    local once added
    once=$(($(calls) - $(KILN_STATS=0 calls)))
    added=$(($(calls build) - $(KILN_STATS=0 calls build) - once))
    ((added > 0 && added <= 10)) || fail "it costs $added"
    equal $(($(calls run run) - $(KILN_STATS=0 calls run run))) "$once"
}
