# shellcheck shell=bash
# `kiln merge`.

# shellcheck source=tests/fleet.sh
source "$ROOT/tests/fleet.sh"

start() {
    use_fake_driver
    make_library
    for device in Alpha Beta; do FAKE_DEVICES=$device kiln build lib -o $device.kiln; done
}

test_two_machines_give_what_one_with_both_devices_does() {
    start
    FAKE_DEVICES=Alpha,Beta kiln build lib -o both.kiln
    export OCL_ICD_VENDORS=/nonexistent
    expect 0 kiln merge Beta.kiln Alpha.kiln Beta.kiln -o merged.kiln --json
    equal "$(jq -c '[.variant_count, .target_count, .entry_count]' out)" '[5,2,10]'
    equal "$(cat err)" ''
    cmp merged.kiln both.kiln
    kiln merge Alpha.kiln Beta.kiln -o Alpha.kiln
    cmp Alpha.kiln both.kiln
}

test_targets_are_kept_or_dropped() {
    start
    kiln merge Alpha.kiln Beta.kiln -o both.kiln
    kiln merge both.kiln --keep alpha -o x.kiln && cmp x.kiln Alpha.kiln
    kiln merge both.kiln --drop Alpha -o x.kiln && cmp x.kiln Beta.kiln
    kiln merge both.kiln --keep Alpha --keep Beta --drop Beta -o x.kiln && cmp x.kiln Alpha.kiln
    key=$(kiln list Beta.kiln --json | jq -r '.targets[0].key')
    kiln merge both.kiln --keep "${key:0:8}" -o x.kiln && cmp x.kiln Beta.kiln

    expect 1 kiln merge both.kiln --keep Alpha --keep Gamma -o x.kiln
    has err '"Gamma" matches no target'
    expect 0 kiln merge both.kiln --drop Gamma -o x.kiln
    has err warning
}

test_different_libraries_and_variants_are_joined() {
    start
    export FAKE_DEVICES=Alpha
    sed -i 's/1, 2, 3, 4/4, 5/' lib/kiln.yaml
    echo 'kernel void other(global int *out) { out[0] = 8; }' >third.cl
    kiln build lib -o more.kiln
    kiln build third.cl -o third.kiln
    kiln merge Alpha.kiln more.kiln third.kiln -o all.kiln
    equal "$(KILN_STRICT=1 ask all.kiln sum -DN=1 sum -DN=5 third.cl:other '' | cut -d' ' -f1 | xargs)" '11 15 8'
    expect 1 ask all.kiln other ''
    has err other.cl:other
}

test_every_conflict_is_reported_and_nothing_is_written() {
    start
    echo '#define STEP 20' >lib/include/step.h
    echo '    options: -DX' >>lib/kiln.yaml
    kiln build lib -o edited.kiln
    cp Beta.kiln out.kiln
    expect 1 kiln merge Alpha.kiln edited.kiln -o out.kiln
    has err 'sum.cl has another source in edited.kiln than in Alpha.kiln'
    has err 'other.cl has other options'
    cmp out.kiln Beta.kiln
}

test_a_binary_beats_a_failure_in_either_order() {
    start
    export FAKE_DEVICES=Alpha
    FAKE_FAULTS=build:fail:N=1 expect 1 kiln build lib -o partial.kiln --keep-going
    kiln merge partial.kiln Alpha.kiln -o x.kiln && cmp x.kiln Alpha.kiln
    kiln merge Alpha.kiln partial.kiln -o x.kiln && cmp x.kiln Alpha.kiln
}

test_a_bad_input_is_named() {
    start
    truncate -s -4 Beta.kiln
    for input in Beta.kiln absent.kiln lib/sum.cl; do
        expect 1 kiln merge Alpha.kiln $input -o x.kiln
        has err $input
    done
    expect 1 kiln merge lib -o x.kiln
    equal "$(find . -maxdepth 1 -name x.kiln -o -name '.kiln-tmp*')" ''
}

test_a_cache_joins_its_bundle() {
    start
    export FAKE_DEVICES=Alpha
    echo 'kernel void probe(global int *out) { out[0] = N; }' >probe.cl
    KILN_CACHE_DIR=cache ask Alpha.kiln sum -DN=5 @probe.cl -DN=1
    kiln merge cache -o alone.kiln
    equal "$(ask alone.kiln sum -DN=5)" '15 bundle none'

    echo '#define STEP 20' >lib/include/step.h
    kiln build --source-only lib -o edited.kiln
    KILN_CACHE_DIR=cache ask edited.kiln sum -DN=6
    : >cache/0123456789abcdef0123456789abcdef.kiln
    expect 0 kiln merge cache Alpha.kiln -o all.kiln
    has err 'its sum.cl has another source'
    has err 'it is empty'
    equal "$(KILN_STRICT=1 ask all.kiln sum -DN=1 sum -DN=5 @probe.cl -DN=1 | cut -d' ' -f1 | xargs)" '11 15 1'
    equal "$(FAKE_VERSION=9 builds kiln build all.kiln -o all.kiln)" 7
    equal "$(FAKE_VERSION=9 ask all.kiln @probe.cl -DN=1)" '1 bundle none'
}

test_more_inputs_than_descriptors() {
    start
    for _ in {1..100}; do inputs+=(Alpha.kiln); done
    (ulimit -n 32 && kiln merge "${inputs[@]}" -o x.kiln)
    cmp x.kiln Alpha.kiln
}
