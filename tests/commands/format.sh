# shellcheck shell=bash
# The bundle's format: what an edit changes, and converting the first version.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"

GOLDEN=$ROOT/tests/golden

version_of() {
    od -An -tu4 -j 8 -N 4 "$1" | tr -d ' '
}

# Forty programs of three variants each, whose binaries are large and all differ.
many_programs() {
    local n
    export FAKE_PAD=8000
    mkdir lib
    seq -f '#define SHARED_%g 1' 40 >lib/shared.h
    echo 'programs:' >lib/kiln.yaml
    for n in $(seq 40); do
        printf '#include "shared.h"\nkernel void k%s(global int *out) { out[0] = N + %s; }\n' "$n" "$n" >"lib/$n.cl"
        echo "- {source: $n.cl, matrix: {N: [1, 2, 3]}}" >>lib/kiln.yaml
    done
}

test_an_edit_to_one_kernel_makes_a_small_patch() {
    use_fake_driver
    many_programs
    kiln build -q lib -o old.kiln
    local size
    size=$(stat -c %s old.kiln)
    for edit in 's/N + /N * /;1.cl' 's/N + /N - /;27.cl' 's/27.cl, matrix: {N: \[/&0, /;kiln.yaml'; do
        sed -i "${edit%;*}" "lib/${edit#*;}"
        rm -f new.kiln
        kiln build -q lib -o new.kiln
        zstd -q -f --patch-from=old.kiln new.kiln -o patch.zst
        (($(stat -c %s patch.zst) < size / 20)) || fail "$edit: $(stat -c %s patch.zst) of $size bytes"
        kiln build -q lib -o old.kiln
        cmp old.kiln new.kiln
    done
}

test_merge_converts_each_bundle_of_the_first_format_with_no_driver() {
    use_drivers
    for old in "$GOLDEN"/v1*.kiln; do
        kiln merge -q "$old" -o new.kiln
        equal "$(version_of "$old") $(version_of new.kiln)" '1 2'
        kiln verify --no-load new.kiln
        for bundle in "$old" new.kiln; do
            kiln list --json "$bundle" | jq 'del(.bundle, .size, (.. | .stored_size?))' >"${bundle##*/}.json"
        done
        diff "${old##*/}.json" new.kiln.json
        lacks new.kiln FORM
        rm new.kiln
    done
}

test_converted_bundles_and_caches_hit_and_fall_back() {
    use_fake_driver
    for old in v1 v1-outlines; do
        kiln merge -q "$GOLDEN/$old.kiln" -o $old.kiln
        all_hit $old.kiln
        equal "$(FAKE_DEVICES=Other ask $old.kiln probe '')" '17 source other-target'
    done
    mkdir cache && install -m 600 "$GOLDEN"/v1-cache/* cache
    kiln merge -q v1.kiln cache -o v1.kiln
    equal "$(ask v1.kiln sum -DN=3)" '113 bundle none'
}

test_each_flip_of_the_first_format_gives_the_answer_or_an_error() {
    use_fake_driver
    expect 0 "$BUILD/tests/damage" "$GOLDEN/v1.kiln" "$GOLDEN/v1-macros.kiln"
    lacks out ' 0 '
}
