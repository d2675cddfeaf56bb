# shellcheck shell=bash
# Whatever writes a user's file is killed at random moments, and runs out of room. What was there
# must stay whole, and the next run must work.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"

# Each writer has start_NAME, which sets `command` and leaves earlier output in disk/, and whole_NAME,
# which checks the output and prints "old" or "new".

start_build() {
    kiln build -q lib -o disk/a.kiln
    sed -i s/10/20/ lib/include/step.h
    command=(kiln build -q lib -o disk/a.kiln)
}

whole_build() {
    kiln verify --no-load disk/a.kiln >/dev/null
    case $(answers disk/a.kiln) in
    '111 bundle none,112 bundle none,17 bundle none') echo old ;;
    '121 bundle none,122 bundle none,27 bundle none') echo new ;;
    esac
}

start_merge() {
    kiln build -q lib -o disk/a.kiln
    FAKE_VERSION=2 kiln build -q lib -o other.kiln
    command=(kiln merge -q disk/a.kiln other.kiln -o disk/a.kiln)
}

whole_merge() {
    kiln verify --no-load disk/a.kiln >/dev/null
    all_hit disk/a.kiln
    [[ $(FAKE_VERSION=2 ask disk/a.kiln probe '') == *bundle* ]] && echo new || echo old
}

start_record() {
    echo 'kernel void answer(global int *out) { out[0] = 1; }' >old.cl
    { echo 'kernel void answer(global int *out) { out[0] = 2; }' && seq -f '// %g' 9000; } >new.cl
    kiln record -o disk/recorded -- "$BUILD/tests/client" source=old.cl build run
    command=(kiln record -o disk/recorded -- "$BUILD/tests/client" source=new.cl build run)
}

whole_record() {
    local run=(kiln run --strict r.kiln -- "$BUILD/tests/client")
    kiln build -q disk/recorded -o r.kiln
    equal "$("${run[@]}" source=old.cl build run)" 1
    [[ $("${run[@]}" source=new.cl build run 2>&1) == 2 ]] && echo new || echo old
}

start_tune() {
    echo 'kernel void k(global int *out) { out[0] = N + 1; }' >k.cl
    local launches='launches: [{kernel: k, global: [64], args: [{zeros: 256}]}]'
    echo "programs: [{source: k.cl, matrix: {N: 0}, $launches}]" >old.yaml
    echo "programs: [{source: k.cl, matrix: {N: [$(seq -s, 0 50)]}, $launches}]" >new.yaml
    kiln tune -q old.yaml -o disk/t.tuning --level rapid
    command=(kiln tune -q new.yaml -o disk/t.tuning --level rapid)
}

whole_tune() {
    kiln tune new.yaml -o disk/t.tuning --level none --json -q | jq -r '[.launches[].state] |
        if .[0] != "stored" then "lost" elif all(. == "stored") then "new" else "old" end'
}

start_cache() {
    kiln build -q lib -o a.kiln
    KILN_CACHE_DIR=disk/cache ask a.kiln sum -DN=3
    command=(env KILN_CACHE_DIR=disk/cache "$BUILD/tests/ask" a.kiln sum -DN=4 sum -DN=5)
}

whole_cache() {
    local entry
    for entry in disk/cache/*.kiln; do kiln verify --no-load "$entry" >/dev/null; done
    export KILN_CACHE_DIR=disk/cache KILN_STRICT=1
    equal "$(ask a.kiln sum -DN=3)" '113 cache none'
    [[ $(ask a.kiln sum -DN=4 sum -DN=5 2>&1) == $'114 cache none\n115 cache none' ]] && echo new || echo old
}

start() {
    use_fake_driver
    export FAKE_PAD=100000
    sample
    mkdir -p disk
    "start_$1"
    cp -a disk before
}

# is WRITER PATTERN
is() {
    local state
    state=$(set -e && "whole_$1")
    [[ $state =~ ^($2)$ ]] || fail "the output of $1 is '$state', not $2"
}

restore() {
    find disk -mindepth 1 -delete
    cp -a before/. disk
}

killed() {
    local begun span try kills=0
    start "$1"
    begun=${EPOCHREALTIME/./}
    "${command[@]}"
    span=$((${EPOCHREALTIME/./} - begun))
    RANDOM=1
    for ((try = 0; try < 10 * SCALE; try++)); do
        restore
        timeout --foreground -s KILL "$((1 + RANDOM * span / 32768))e-6" "${command[@]}" || kills=$((kills + 1))
        is "$1" 'old|new'
        "${command[@]}"
        is "$1" new
    done
    ((kills)) || fail "$1 was never killed"
    count "kill $1: $kills of $try runs were cut off"
}

test_a_killed_build() { killed build; }
test_a_killed_merge() { killed merge; }
test_a_killed_record() { killed record; }
test_a_killed_tune() { killed tune; }
test_a_killed_cache_writer() { killed cache; }

# In a mount namespace of its own: each writer gets more and more room, until it has enough.
fill_disk() {
    local writer=$1 room=0 status
    mkdir disk && mount -t tmpfs -o size=2m tmpfs disk
    start "$writer"
    for (( ; ; room += room / 2 + 4096)); do
        restore
        head -c $(($(df -B1 --output=avail disk | tail -n 1) - room)) /dev/zero >disk/filler
        status=0 && "${command[@]}" >out 2>err || status=$?
        rm disk/filler
        [[ $("whole_$writer") != new ]] || break
        is "$writer" old
        # A program must not notice that its cache is full.
        if [[ $writer == cache ]]; then equal $status 0; else equal $status 1 && has err 'No space left'; fi
        equal "$(find disk -name '.kiln-tmp-*')" ''
        "${command[@]}"
        is "$writer" new
        count "full disk $writer: $room bytes free"
    done
    ((room)) || fail "$writer needed no room"
}

test_a_full_disk() {
    local private=(unshare --mount --map-root-user)
    "${private[@]}" mount -t tmpfs tmpfs "$TMPDIR" || skip 'a small file system cannot be mounted here'
    for writer in build merge record tune cache; do
        mkdir $writer
        # shellcheck disable=SC2016 # the inner shell expands them
        (cd $writer && "${private[@]}" bash -c \
            'source "$ROOT/tests/harness.sh"; source "$1"; fill_disk "$2"' test "${BASH_SOURCE[0]}" $writer)
    done
}
