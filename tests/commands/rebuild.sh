# shellcheck shell=bash
# What a bundle keeps when it is built again, merged or extracted.
# shellcheck source=tests/fleet.sh
source "$ROOT/tests/fleet.sh"

field() {
    kiln list --json "$1" | jq -c "$2"
}

test_building_over_a_merged_bundle_keeps_what_still_holds() {
    use_fake_driver
    make_library
    FAKE_VERSION=9 kiln build -q lib -o far.kiln
    kiln build -q lib -o near.kiln
    kiln merge -q near.kiln far.kiln -o app.kiln
    cp app.kiln merged.kiln
    expect 0 kiln build -q lib -o app.kiln
    equal "$(cat err)" ''
    cmp app.kiln merged.kiln

    sed -i 's/7/8/' lib/other.cl
    expect 0 kiln build -q lib -o app.kiln
    has err 'had 1 binary for other targets'
    FAKE_VERSION=9 serves app.kiln
    equal "$(FAKE_VERSION=9 ask app.kiln other '' | cut -d' ' -f1,2)" '8 source'
    kiln verify app.kiln

    kiln build -q near.kiln -o far.kiln
    equal "$(field far.kiln '.targets | length')" 2
    kiln build -q lib -o app.kiln --prune
    FAKE_VERSION=9 misses app.kiln other-target
}

test_keep_ir_lasts_until_it_is_turned_off() {
    echo 'kernel void k(global int *out) { out[0] = 1; }' >k.cl
    kiln build -q k.cl -o sources.kiln --source-only --keep-ir
    kiln merge -q sources.kiln -o app.kiln
    kiln build -q app.kiln -o app.kiln -j1
    kiln list app.kiln >listed
    has listed specialised
    equal "$(kiln build app.kiln -o app.kiln --json | jq .reused)" 1
    kiln build -q app.kiln -o off.kiln --source-only --no-keep-ir
    expect 0 kiln extract off.kiln -o off
    lacks err keep-ir
    expect 0 kiln extract app.kiln -o on
    has err keep-ir
}

test_tunings_and_the_level_are_carried_along() {
    use_fake_driver
    cp -r "$ROOT/tests/golden/v1-library" lib
    kiln build -q lib -o app.kiln --source-only --level 1 --tuning "$ROOT/tests/golden/v1.tuning"
    equal "$(field app.kiln '.tunings | length')" 3
    kiln merge -q app.kiln -o merged.kiln
    cmp app.kiln merged.kiln
    kiln merge -q app.kiln -o merged.kiln --level 2
    equal "$(field merged.kiln .level)" 2

    kiln extract app.kiln -o extracted
    kiln build -q extracted -o again.kiln --source-only
    equal "$(field again.kiln .tunings)" "$(field app.kiln .tunings)"
    for input in app.kiln extracted; do
        kiln build -q $input -o untuned.kiln --source-only --no-tuning
        equal "$(field untuned.kiln '.tunings | length')" 0
    done
}

test_merge_leaves_out_a_cache_entry_that_others_can_write() {
    use_fake_driver
    echo 'kernel void probe(global int *out) { out[0] = N; }' >k.cl
    KILN_CACHE_DIR=cache ask '' @k.cl -DN=1 @k.cl -DN=2
    entries=(cache/*)
    chmod g+w "${entries[0]}"
    expect 0 kiln merge cache -o app.kiln --json
    has err 'another user can write to it'
    equal "$(jq .entry_count out)" 1
}

test_a_later_bundle_answers_for_a_damaged_name_only_if_it_says_the_same() {
    use_fake_driver
    echo 'programs: [{source: k.cl, options: -DMARK}]' >kiln.yaml
    for value in 1 2; do
        echo "kernel void k(global int *out) { out[0] = $value; }" >k.cl
        kiln build -q . -o $value.kiln --level 0
    done
    FAKE_VERSION=9 kiln build -q . -o elsewhere.kiln --level 0
    cp 2.kiln damaged.kiln
    printf X | dd of=damaged.kiln bs=1 conv=notrunc status=none \
        seek="$(grep -abo -m1 -- -DMARK damaged.kiln | head -1 | cut -d: -f1)"
    KILN_BUNDLE=damaged.kiln:1.kiln expect 1 ask - k ''
    has err 'damaged.kiln is damaged'
    for copy in 2 elsewhere; do
        equal "$(KILN_BUNDLE=damaged.kiln:1.kiln:$copy.kiln ask - k '')" '2 bundle none'
    done
}
