# shellcheck shell=bash
# The local cache as a program meets it.

# shellcheck source=tests/fleet.sh
source "$ROOT/tests/fleet.sh"

start() {
    use_fake_driver
    export KILN_CACHE_DIR="$WORK/Jörg 测试/my cache"
    echo 'kernel void probe(global int *out) { out[0] = N; }' >probe.cl
}

entries() {
    find "$KILN_CACHE_DIR" -type f ! -name '.kiln-counts-*' | wc -l
}

test_a_miss_hits_next_time_and_the_cache_stops_growing() {
    start
    use_drivers rusticl
    equal "$(ask '' @probe.cl -DN=1 @probe.cl -DN=2)" $'1 source no-bundle\n2 source no-bundle'
    before=$(stat -c '%n %i %s' "$KILN_CACHE_DIR"/*)
    KILN_LOG=1 KILN_STRICT=1 expect 0 ask '' @probe.cl -DN=2 @probe.cl '-D N=1'
    equal "$(cat out)" $'2 cache none\n1 cache none'
    has err 'from the local cache'
    equal "$(stat -c '%n %i %s' "$KILN_CACHE_DIR"/*)" "$before"
    equal "$(stat -c %a "$KILN_CACHE_DIR" "$KILN_CACHE_DIR"/* | xargs)" '700 600 600'

    equal "$(KILN_DISABLE=1 ask '' @probe.cl -DN=3)" '3 source disabled'
    equal "$(entries)" 2
}

test_an_edited_header_is_a_miss() {
    start
    printf '#include "n.h"\n%s\n' "$(cat probe.cl)" >probe.cl
    echo '#define N 1' >n.h
    ask --no-close '' @probe.cl -I.
    equal "$(ask '' @probe.cl -I.)" '1 cache none'
    echo '#define N 2' >n.h
    equal "$(ask '' @probe.cl -I.)" '2 source no-bundle'
}

test_eight_processes_share_a_cold_cache() {
    start
    for i in {1..8}; do
        ask '' @probe.cl -DN=1 >"answer$i" &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    equal "$(cut -d' ' -f1 answer? | xargs)" '1 1 1 1 1 1 1 1'
    equal "$(entries)" 1
    equal "$(ask '' @probe.cl -DN=1)" '1 cache none'
}

test_a_damaged_or_foreign_entry_is_replaced() {
    start
    ask '' @probe.cl -DN=1
    entry=$(echo "$KILN_CACHE_DIR"/*)
    for harm in 'truncate -s -8' 'truncate -s 0' 'chmod 666'; do
        $harm "$entry"
        equal "$(ask '' @probe.cl -DN=1)" '1 source damaged'
    done
    equal "$(stat -c %a "$entry")" 600
    equal "$(ask '' @probe.cl -DN=1)" '1 cache none'

    echo precious >mine
    ln -sf "$WORK/mine" "$entry"
    equal "$(ask '' @probe.cl -DN=1)" '1 source no-bundle'
    equal "$(cat mine)" precious
}

test_the_least_recently_used_entry_goes_first() {
    start
    ask '' @probe.cl -DN=1 @probe.cl -DN=2
    touch -d '1 hour ago' "$KILN_CACHE_DIR"/*
    KILN_CACHE_LIMIT=$(($(cat "$KILN_CACHE_DIR"/* | wc -c) * 5 / 4)) \
        ask '' @probe.cl -DN=1 @probe.cl -DN=3
    equal "$(ask '' @probe.cl -DN=1 @probe.cl -DN=3 @probe.cl -DN=2 | cut -d' ' -f2 | xargs)" \
        'cache cache source'
}

test_an_unusable_folder_costs_only_speed() {
    start
    touch file
    for folder in file file/below /proc/kiln; do
        KILN_CACHE_DIR=$folder KILN_LOG=1 expect 0 env -u HOME "$BUILD/tests/ask" '' @probe.cl -DN=1
        equal "$(cat out)" '1 source no-bundle'
        has err 'not stored in the local cache'
    done
    # A file size limit stands in for a full disk.
    equal "$(ulimit -f 0 && ask '' @probe.cl -DN=1 2>&1)" \
        '1 source no-bundle'
    equal "$(entries)" 0
}

test_a_program_that_shuts_itself_in_stores_nothing_more() {
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'a sanitizer makes the calls that are forbidden'
    start
    sed s/probe/answer/ probe.cl >a.cl
    build() { echo "run=source=a.cl options=-DN=$1 build run"; }
    export OPENCL_LAYERS=$BUILD/lib/libkiln-layer.so KILN_LOG=1
    expect 0 "$BUILD/tests/guarded" "load=$BUILD/tests/client.so" "$(build 1)" kill=files "$(build 2)" "$(build 1)" check
    equal "$(xargs <out) $(entries)" '1 2 1 1'
    has err 'has entered a sandbox'
    has err 'from the local cache'
    # A filter that the program was started under, as a hardened service's, leaves the cache on.
    expect 0 "$BUILD/tests/guarded" kill=reboot exec "$BUILD/tests/client" source=a.cl options=-DN=2 build
    equal "$(entries)" 2
}

test_a_stuck_writer_holds_up_nobody() {
    start
    # This process dies in the middle of its write, and leaves a temporary file.
    ASK_STALL='exit' expect 3 ask '' @probe.cl -DN=1
    # This one is stopped in the middle of writing the same entry, and later killed.
    ASK_STALL=stop "$BUILD/tests/ask" '' @probe.cl -DN=1 &
    writer=$!
    trap 'kill -KILL $writer 2>/dev/null || true' EXIT
    until [[ $(cut -d' ' -f3 "/proc/$writer/stat") == T ]]; do sleep 0.05; done
    equal "$(entries)" 2

    equal "$(ask '' @probe.cl -DN=1)" '1 source no-bundle'
    kill -KILL $writer
    wait $writer || true
    touch -d '1 hour ago' "$KILN_CACHE_DIR"/.kiln-tmp-*
    equal "$(ask '' @probe.cl -DN=1 @probe.cl -DN=2)" $'1 cache none\n2 source no-bundle'
    equal "$(entries)" 2
}

test_a_lazy_driver_has_its_complete_binary_stored() {
    start
    echo 'kernel void unused(global int *out) {}' >>probe.cl
    export FAKE_LAZY=1
    ask '' @probe.cl -DN=1
    equal "$(FAKE_LOG=log ask '' @probe.cl -DN=1)" '1 cache none'
    lacks log compile
}

test_an_export_that_fails_leaves_the_source() {
    start
    for action in fail wrong; do
        rm -rf "$KILN_CACHE_DIR"
        equal "$(FAKE_FAULTS=export:$action ask '' @probe.cl -DN=1)" '1 source no-bundle'
        equal "$(kiln cache --json | jq -r '.entries[].state')" source
    done
}

test_another_driver_version_and_a_refused_binary_miss() {
    start
    export FAKE_DEVICES='X (DRM 2.46 / 4.8)'
    ask '' @probe.cl -DN=1
    equal "$(FAKE_VERSION=9 ask '' @probe.cl -DN=1)" '1 source no-bundle'
    equal "$(FAKE_FAULTS=load:fail ask '' @probe.cl -DN=1)" '1 source rejected'
    equal "$(FAKE_LOG=log ask '' @probe.cl -DN=1 @probe.cl -DN=2)" $'1 cache none\n2 source no-bundle'
    lacks log leak
}
