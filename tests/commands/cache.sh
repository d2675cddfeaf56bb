# shellcheck shell=bash
# `kiln cache`.

# shellcheck source=tests/fleet.sh
source "$ROOT/tests/fleet.sh"

# A bundle that lacks the variants which the tests then ask for.
start() {
    make_library
    kiln build -q --source-only lib -o app.kiln
    export KILN_CACHE_DIR=$WORK/cache
}

states() {
    kiln cache --json | jq -r '.entries[].state' | sort | xargs
}

test_on_pocl_finish_turns_stored_sources_into_hits() {
    start
    KILN_LOG=1 expect 0 ask app.kiln sum -DN=5
    equal "$(states)" source
    used=$(stat -c %y cache/*)
    expect 0 kiln cache finish
    has out '1 built, 0 failed'
    equal "$(states)" finished
    equal "$(stat -c %y cache/*)" "$used"
    equal "$(without_compiler "$BUILD/tests/ask" app.kiln sum -DN=5)" '15 cache none'
}

test_finish_builds_once_and_follows_a_driver_update() {
    use_fake_driver
    start
    echo 'kernel void probe(global int *out) { out[0] = N; }' >probe.cl
    ask app.kiln sum -DN=5 sum -DN=6 @probe.cl -DN=1
    equal "$(builds kiln cache finish)" 3
    equal "$(builds kiln cache finish)" 0
    equal "$(FAKE_PLATFORM=Unrelated builds kiln cache finish)" 0
    export FAKE_VERSION=9
    equal "$(builds kiln cache finish)" 3
    equal "$(builds kiln cache finish)" 0
    equal "$(ask app.kiln sum -DN=6 @probe.cl -DN=1)" $'16 cache none\n1 cache none'
}

test_finish_takes_more_than_a_batch_and_two_versions_of_a_program() {
    use_fake_driver
    start
    for n in {1..70}; do requests+=(sum "-DN=$n"); done
    ask app.kiln "${requests[@]}"
    echo '#define STEP 20' >lib/include/step.h
    kiln build -q --source-only lib -o new.kiln
    ask new.kiln sum -DN=70
    equal "$(kiln cache finish --json | jq -c '[.built, .failed]')" '[71,0]'
    equal "$(ask app.kiln sum -DN=70 && ask new.kiln sum -DN=70)" $'80 cache none\n90 cache none'
}

test_finish_retires_a_binary_that_crashes_the_driver() {
    use_fake_driver
    start
    ask app.kiln sum -DN=5
    export FAKE_FAULTS=load:crash
    expect 1 kiln cache finish
    has err 'sum.cl [-DN=5]'
    for _ in 1 2; do equal "$(ask app.kiln sum -DN=5)" '15 source not-built'; done
    equal "$(states)" failed
}

test_finish_removes_a_damaged_entry() {
    use_fake_driver
    start
    ask app.kiln sum -DN=5
    truncate -s -4 cache/*
    equal "$(states)" unusable
    expect 0 kiln cache finish
    has err 'has been removed'
    equal "$(states)" ''
}

test_trim_and_clear_delete_only_what_kiln_wrote() {
    use_fake_driver
    start
    ask app.kiln sum -DN=5 sum -DN=6
    touch -d '1 hour ago' cache/*
    ask app.kiln sum -DN=5
    name=0123456789abcdef0123456789abcde
    cp app.kiln cache/app.kiln
    echo notes | tee "cache/${name}0.kiln" >cache/.kiln-tmp-0123456789abcdef
    ln -s ../app.kiln "cache/${name}1.kiln"
    mkdir "cache/${name}2.kiln"
    expect 0 kiln cache
    has out '2 entries'
    has out 'sum.cl [-DN=6]'

    expect 0 kiln cache trim --limit "$(kiln cache --json | jq '.size - 1')"
    has out '1 removed'
    equal "$(kiln cache --json | jq -r '.entries[].options')" -DN=5
    KILN_CACHE_DIR='' expect 0 kiln cache clear --dir cache
    has out '0 entries'
    equal "$(find cache -mindepth 1 ! -name '.kiln-counts-*' | wc -l)" 5
}

test_mistakes_are_named() {
    expect 2 kiln cache
    has err KILN_CACHE_DIR
    export KILN_CACHE_DIR=absent
    expect 2 kiln cache finsh
    has err '"finish"'
    for size in 5X -1 1.5G 99999999999999999999 17179869184G ''; do
        expect 2 kiln cache trim --limit "$size"
    done
    KILN_CACHE_LIMIT=lots expect 2 kiln cache
    equal "$(KILN_CACHE_LIMIT=3m kiln cache --json | jq .limit)" 3145728
    expect 0 kiln cache finish
    [[ ! -e absent ]] || fail 'the folder was made'
}
