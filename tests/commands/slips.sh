# shellcheck shell=bash
# Easy mistakes on the command line: none loses a file, or passes without a word.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"

test_a_file_of_another_kind_is_never_overwritten() {
    fake_sample
    echo precious | tee notes.txt main.c main.h >expected
    for command in 'build lib -o notes.txt' 'merge a.kiln -o notes.txt' 'embed a.kiln -o main.c' \
        'embed a.kiln -o new.c --header main.h'; do
        # shellcheck disable=SC2086 # it is several words
        expect 1 kiln $command
        has err 'exists and is not'
    done
    for file in notes.txt main.c main.h; do cmp expected $file; done
    expect 2 kiln build lib -o a.kiln --depfile a.kiln
    expect 2 kiln build a.kiln -o a.kiln --shard 1/2
    all_hit a.kiln

    cp a.kiln bundle && cp notes.txt ruined.kiln && : >empty
    for output in bundle ruined.kiln empty; do
        kiln build -q lib -o $output
        all_hit $output
    done
    for _ in 1 2; do kiln embed a.kiln -o new.c --header new.h; done
}

test_dropping_other_targets_draws_a_warning() {
    fake_sample
    export FAKE_VERSION=2
    expect 0 kiln build -q a.kiln -o a.kiln
    equal "$(cat err)" ''
    cp a.kiln b.kiln
    echo 'kernel void added(void) {}' >>lib/probe.cl
    expect 0 kiln build -q lib -o a.kiln
    has err 'a.kiln had 1 binary for other targets'
    expect 0 kiln build -q lib -o b.kiln --prune
    equal "$(cat err)" ''
}

test_a_source_only_build_says_what_it_cannot_know() {
    sample
    expect 0 kiln build -q lib -o a.kiln --source-only
    has err 'probe.cl lists no'
    lacks err sum.cl
    rm lib/include/step.h
    expect 0 kiln build -q lib -o a.kiln --source-only
    has err 'warning: step.h: include file not found'
}

test_a_missing_shard_draws_a_warning() {
    use_fake_driver
    sample
    for shard in 1 2; do kiln build -q lib -o $shard.kiln --shard $shard/2; done
    expect 0 kiln merge -q 1.kiln -o a.kiln
    has err '1 variant has no entry'
    expect 0 kiln merge -q 1.kiln 2.kiln -o a.kiln
    equal "$(cat err)" ''
}

test_a_merged_cache_takes_no_name_away() {
    fake_sample
    sed 's/out\[0\] =/& 1 +/' lib/probe.cl >other.cl
    KILN_CACHE_DIR=cache ask a.kiln @other.cl '-DBASE=100 -I lib/include'
    kiln merge -q a.kiln cache -o a.kiln
    all_hit a.kiln
    kiln build -q a.kiln -o a.kiln --force
    all_hit a.kiln
    equal "$(ask a.kiln @other.cl '-DBASE=100 -I lib/include')" '18 bundle none'
}

test_a_damaged_bundle_is_neither_listed_as_sound_nor_embedded() {
    fake_sample
    head -c -1 a.kiln >short.kiln
    expect 1 kiln list short.kiln
    has err damaged
    flip a.kiln $(($(stat -c %s a.kiln) - 1))
    expect 1 kiln embed a.kiln -o a.c
    has err damaged
}

test_a_bundle_with_everything_skipped_is_a_miss() {
    use_fake_driver
    sample
    echo 'programs: [{source: probe.cl, variants: [{options: -DA, requires: cl_typo}]}]' >lib/kiln.yaml
    kiln build -q lib -o a.kiln
    expect 1 kiln explain a.kiln
    has out 'miss, not-built'
}

test_switches_are_off_by_word_too() {
    fake_sample
    for word in '' 0 no Off FALSE; do KILN_DISABLE=$word all_hit a.kiln; done
    equal "$(KILN_DISABLE=yes ask a.kiln probe '')" '17 source disabled'
}

test_a_bundle_that_is_passed_over_is_logged() {
    fake_sample
    KILN_LOG=1 KILN_BUNDLE=typo.kiln:a.kiln expect 0 ask - probe ''
    has err 'passed over: cannot open typo.kiln'
    expect 1 ask - probe ''
    has err 'no bundle is open'
}

test_tune_takes_the_options_that_build_takes() {
    use_fake_driver
    echo 'kernel void k(global int *out) { out[0] = N + 1; }' >k.cl
    echo 'programs: [{source: k.cl, launches: [{kernel: k, global: [64], args: [{zeros: 256}]}]}]' >k.yaml
    kiln tune -q k.yaml -DN=1 -o t.tuning --level rapid
    kiln build -q k.yaml -DN=1 --tuning t.tuning -o a.kiln
    equal "$(kiln list a.kiln --json | jq '.tunings | length')" 1
}

test_record_keeps_a_manifest_that_it_did_not_write() {
    use_fake_driver
    mkdir lib
    echo 'kernel void answer(global int *out) { out[0] = N; }' | tee a.cl >lib/own.cl
    echo 'programs: [{source: own.cl, matrix: {N: [1, 2]}}]' | tee typed >lib/kiln.yaml
    for value in 3 4; do
        kiln record -o lib -- "$BUILD/tests/client" source=a.cl options=-DN=$value build run
    done
    cmp typed lib/kiln.yaml.orig
    equal "$(echo lib/*.orig*)" lib/kiln.yaml.orig
}

test_a_missing_or_empty_argument_is_named() {
    expect 2 kiln list
    has err 'BUNDLE is missing'
    expect 2 kiln explain a.kiln ''
    has err 'KERNEL is empty'
    expect 2 kiln merge a.kiln '' -o b.kiln
    has err 'INPUT is empty'
    expect 2 kiln cache ''
    has err 'the action is empty'
}

test_an_empty_word_never_means_the_current_folder() {
    use_fake_driver
    echo 'kernel void answer(global int *out) { out[0] = 7; }' >a.cl
    kiln build -q a.cl -o here.kiln
    client=("$BUILD/tests/client" source=a.cl build run)
    expect 0 kiln run --strict .: -- "${client[@]}"
    for list in '' : ::; do
        expect 1 kiln run --strict "$list" -- "${client[@]}"
        has err 'names no bundle'
        equal "$(kiln run "$list" -- "${client[@]}")" 7
        KILN_BUNDLE=$list:absent.kiln: expect 1 kiln run --strict :absent.kiln: -- "${client[@]}"
    done
    before=$(find . -name '[!.]*' -not -path './.*' | sort)
    while read -ra words; do
        expect 2 kiln "${words[@]/#EMPTY/}"
        has err empty
    done <<'END'
build EMPTY -o b.kiln
build a.cl -o b.kiln -I EMPTY
build a.cl -o b.kiln --depfile EMPTY
merge here.kiln EMPTY -o b.kiln
merge here.kiln -o b.kiln --drop EMPTY
tune EMPTY -o t.tuning
bench here.kiln --dir EMPTY
cache clear --dir EMPTY
extract here.kiln -o EMPTY
record -o EMPTY -- true
END
    equal "$(find . -name '[!.]*' -not -path './.*' | sort)" "$before"
    kiln build -q a.cl -o b.kiln --options ''
    echo '{include: [""], programs: [a.cl]}' >kiln.yaml
    expect 1 kiln build . -o b.kiln
    has err 'an include folder is empty'
    mkdir sub && echo '#include <a.cl>' >sub/b.cl
    echo '{options: -I"", programs: [sub/b.cl]}' >kiln.yaml
    expect 0 kiln build . --source-only -o b.kiln
    has err 'sub/b.cl:1:10: warning: a.cl: include file not found'
}
