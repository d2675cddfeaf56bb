# shellcheck shell=bash
# Large jobs: the cost grows no faster than they do, and Kiln reads whatever it writes.
# shellcheck source=tests/unmodified.sh
source "$ROOT/tests/unmodified.sh"

MANY=$BUILD/tests/many

# within MIB COMMAND...: with that much address space, and far more processor time than linear work needs.
within() {
    (
        [[ -n ${TEST_SANITIZER:-} ]] || ulimit -v $(($1 << 10)) -t 10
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

test_aliases_among_many_anchors_are_refused() {
    {
        echo "x-a: [$(seq -f '&a%g x,' 10000 | paste -sd' ')]"
        echo "x-b: [$(seq -f '*a%g,' 60000 | paste -sd' ')]"
    } >kiln.yaml
    expect 1 kiln build --source-only . -o a.kiln
    has err 'aliases times anchors'
}
