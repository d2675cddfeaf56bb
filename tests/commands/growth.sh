# shellcheck shell=bash
# Large jobs: the cost grows no faster than they do, and Kiln reads whatever it writes.
# shellcheck source=tests/unmodified.sh
source "$ROOT/tests/unmodified.sh"

MANY=$BUILD/tests/many

# within MIB COMMAND...: with that much address space, and far more processor time than linear work needs.
within() {
    (
        under_sanitizer || ulimit -v $(($1 << 10)) -t 10
        expect 0 "${@:2}"
    )
}

test_many_sources_with_one_kernel_name_are_recorded() {
    use_fake_driver
    within 100 kiln record -o kernels -- "$MANY" sources 1500
    has err '1500 variants of 1500 programs'
    has kernels/k.1500.cl '= 1499;'
}

test_many_launches_of_one_variant_are_read() {
    answer a.cl 1
    {
        echo 'programs: [{source: a.cl, launches: ['
        seq -f '{kernel: answer, global: %g},' 60000
        echo '{kernel: answer, global: 1}]}]'
    } >kiln.yaml
    within 500 kiln build -q . -o a.kiln --source-only --level 0
    kiln extract a.kiln -o again
    equal "$(cat again/*.yaml | grep -c global:)" 60000
}

test_many_options_are_read() {
    answer a.cl 1
    echo "{programs: [a.cl], options: $(seq -f -DA%g 90000 -1 1 | paste -sd' ')}" >kiln.yaml
    within 100 kiln build -q . -o a.kiln --source-only
    equal "$(kiln list --json a.kiln | jq -r '.programs[].options' | wc -w)" 90000
}

test_a_manifest_past_the_limit_is_written_in_parts() {
    use_fake_driver
    mkdir lib
    answer lib/a.cl N
    answer lib/z.cl 1
    echo "programs: [{source: a.cl, matrix: {L: $(printf %0100000d 0), N: [$(seq -s, 180)]}}, z.cl]" >lib/kiln.yaml
    kiln build -q lib -o a.kiln --source-only --level 0
    kiln extract a.kiln -o kernels
    equal "$(find kernels -name 'kiln-*.yaml' | wc -l)" 2
    kiln build -q kernels -o b.kiln --source-only --level 0 --depfile b.d
    cmp a.kiln b.kiln
    equal "$(grep -c 'kiln-.*yaml:' b.d)" 2

    expect 0 kiln record -o kernels -- "$MANY" options 2
    has err '183 variants of 3 programs'
    equal "$(find kernels -name 'kiln*' | wc -l)" 3
    equal "$(cat kernels/kiln-*.yaml | grep -c -- -DV=)" 2
}

test_a_part_continues_a_program_only_with_the_same_options() {
    answer a.cl N
    echo '{programs: [{source: a.cl, variants: -DN=1}], parts: more.yaml}' >kiln.yaml
    echo 'programs: [{source: a.cl, variants: -DN=2}]' >more.yaml
    equal "$(kiln build . -o a.kiln --source-only --json | jq .variant_count)" 2
    echo 'programs: [{source: a.cl, options: -w}]' >more.yaml
    expect 1 kiln build . -o a.kiln --source-only
    has err 'listed already'
    echo 'parts: more.yaml' >more.yaml
    expect 1 kiln build . -o a.kiln --source-only
    has err 'unknown key "parts"'
}

test_a_program_that_is_larger_than_any_file_is_extracted() {
    printf '//%09000000d\n' 0 >large.h
    answer a.cl 1 $'#include "large.h"\n#include "large.h"'
    kiln build -q a.cl -o a.kiln --source-only --level 0
    kiln extract a.kiln -o again
    (($(stat -c %s again/a.cl) > 16 << 20))
    kiln build -q again -o b.kiln --source-only --level 0
    keys() { kiln list --json "$1" | jq -er '.programs[].variants[].key'; }
    equal "$(keys b.kiln)" "$(keys a.kiln)"
}

test_aliases_among_many_anchors_are_found() {
    {
        echo "x-a: [$(seq -f '&a%g x,' 60000 | paste -sd' ')]"
        echo "x-b: [$(seq -f '*a%g,' 60000 | paste -sd' ')]"
        echo 'x-c: &last a.cl'
        echo 'programs: [*last]'
    } >kiln.yaml
    echo 'kernel void a(void) {}' >a.cl
    # A search of all anchors for each alias would take several times this long.
    (ulimit -t 4 && kiln build -q --source-only . -o a.kiln)
    equal "$(kiln list --json a.kiln | jq -r '.programs[].name')" a.cl
}

# fill_cache COUNT: that many more entries, as Kiln 0.1 would have left them an hour ago.
fill_cache() {
    local names
    mapfile -t names < <(seq -f "cache/%032g.kiln" "$((filled + 1))" "$((filled + $1))")
    filled=$((filled + $1))
    (umask 77 && tee "${names[@]}" <"$ROOT"/tests/golden/v1-cache/*.kiln >/dev/null)
    touch -d '1 hour ago' "${names[@]}"
}

# store N...
store() {
    local number
    for number; do KILN_CACHE_DIR=cache "$BUILD/tests/ask" '' @probe.cl "-DN=$number" >/dev/null; done
}

start_cache() {
    use_fake_driver
    echo 'kernel void probe(global int *out) { out[0] = N; }' >probe.cl
    filled=0
    mkdir -m 700 cache
    fill_cache 60
}

cache_bytes() {
    cat cache/*.kiln | wc -c
}

test_a_store_does_not_list_a_large_cache() {
    start_cache
    store 1
    # Only a listing would find this, and it then sets the total anew.
    local left=cache/.kiln-tmp-0000000100000001 total
    touch -d '2 days ago' $left && touch cache/.kiln-size
    total=$(stat -c %s cache/.kiln-size)
    store 2 3
    equal "$(find cache -name '*.kiln' | wc -l)" 63
    [[ -e $left ]] || fail 'a store listed the cache'
    (($(stat -c %s cache/.kiln-size) > total))

    touch -d '2 minutes ago' cache/.kiln-size && touch -d '1 minute ago' cache
    store 4
    [[ ! -e $left ]] || fail "another writer's change went unnoticed"
    expect 0 kiln cache clear --dir cache
    equal "$(find cache -mindepth 1 ! -name '.kiln-counts-*')" ''
}

test_a_large_cache_keeps_to_its_limit_whoever_fills_it() {
    start_cache
    export KILN_CACHE_LIMIT=$(($(cache_bytes) * 5 / 4))
    for number in {1..24}; do
        store "$number"
        (($(cache_bytes) <= KILN_CACHE_LIMIT))
    done
    (($(cache_bytes) > KILN_CACHE_LIMIT * 2 / 3))
    fill_cache 60
    store {25..34}
    (($(cache_bytes) <= KILN_CACHE_LIMIT))
    equal "$(KILN_CACHE_DIR=cache "$BUILD/tests/ask" '' @probe.cl -DN=1)" '1 cache none'
}

# on_small_disk FUNCTION: runs it in a mount namespace of its own, with 1 MiB mounted on `disk`.
on_small_disk() {
    local private=(unshare --mount --map-root-user)
    mkdir disk
    "${private[@]}" mount -t tmpfs tmpfs disk || skip 'a small file system cannot be mounted here'
    # shellcheck disable=SC2016 # the inner shell expands them
    "${private[@]}" bash -c 'rmdir "$TMPDIR"; source "$ROOT/tests/harness.sh"; source "$1"
        mount -t tmpfs -o size=1m tmpfs disk; "$2"' test "${BASH_SOURCE[0]}" "$1"
}

spare_the_last_of_the_disk() {
    use_fake_driver
    echo 'kernel void probe(global int *out) { out[0] = N; }' >probe.cl
    head -c 980K /dev/zero >disk/filler
    KILN_CACHE_DIR=disk/cache KILN_LOG=1 expect 0 "$BUILD/tests/ask" '' @probe.cl -DN=1
    has err 'is nearly full'
    equal "$(ls -A disk/cache)" ''
}

test_the_cache_spares_the_last_of_a_disk() { on_small_disk spare_the_last_of_the_disk; }
