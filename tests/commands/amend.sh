# shellcheck shell=bash
# `kiln record` of a program that uses libkiln, which adds to the author's own manifest.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"

ASK=$BUILD/tests/ask
LAUNCH='{kernel: a, global: [1], local: [1]}'

# library: the manifest is standard input. Kernels a and b give N, and N + 10.
library() {
    mkdir -p lib
    echo 'kernel void a(global int *out) { out[0] = N; }' >lib/a.cl
    echo 'kernel void b(global int *out) { out[0] = N + 10; }' >lib/b.cl
    cat >lib/kiln.yaml
    cp lib/kiln.yaml before
    kiln build -q lib -o a.kiln
}

# learn NAME OPTIONS...
learn() {
    expect 0 kiln record -o lib -- "$ASK" a.kiln "$@"
}

# The options of the variants of each program, as a bundle built now has them.
variants() {
    kiln build -q lib -o a.kiln
    kiln list --json a.kiln | jq -r '[.programs[] | [.variants[].options] | sort | join(",")] | join(";")'
}

test_variants_are_learned_and_then_served() {
    library <<'END'
# The kernels of a framework.
programs:
  - source: a.cl     # asked for with many options
    provides: [a]
    prebuild: false  # until some are known

  # The rest.
  - {source: b.cl, kernels: [b], options: -DN=1}
END
    KILN_STRICT=1 learn a '  -DN=2' a -DN=3 b ''
    has err 'recorded 2 new variants and 3 new launches; lib has 3 variants of 2 programs'
    diff - lib/kiln.yaml <<END
# The kernels of a framework.
programs:
  - source: a.cl     # asked for with many options
    provides: [a]
    prebuild: true  # until some are known
    variants:
      - options: -DN=2
        launches:
          - $LAUNCH
      - options: -DN=3
        launches:
          - $LAUNCH

  # The rest.
  - {source: b.cl, kernels: [b], options: -DN=1, variants: [{options: "", launches: [${LAUNCH/a,/b,}]}]}
END
    equal "$(cd lib && echo *)" 'a.cl b.cl kiln.yaml'
    kiln build -q lib -o a.kiln
    equal "$(without_compiler "$ASK" a.kiln a -DN=2 a -DN=3 b '' | paste -sd,)" \
        '2 bundle none,3 bundle none,11 bundle none'
    cp lib/kiln.yaml learned
    learn a -DN=3 b ''
    has err 'recorded 0 new variants and 0 new launches'
    cmp learned lib/kiln.yaml
}

# shape WANTED MANIFEST: learning -DN=9 for a.cl gives these variants, and deletes nothing.
shape() {
    printf '%b' "$2" | library
    learn a.cl:a -DN=9
    equal "$(variants)" "$1"
    ! diff <(sed 's/false//' before | fold -bw1) <(fold -bw1 lib/kiln.yaml) --minimal | grep '^< *[^ ]' ||
        fail "text was lost: $(cat lib/kiln.yaml)"
}

test_any_way_of_writing_a_manifest_is_kept() {
    use_fake_driver
    shape ',-DN=9' 'programs: a.cl'
    shape ',-DN=9' 'programs:\n  a.cl # alone\n'
    shape ',-DN=9;' 'programs: [a.cl, b.cl] # both\n'
    shape ',-DN=9;' 'programs:\n- a.cl # one\n- b.cl\n'
    shape '-DN=1,-DN=9' 'programs:\n  source: a.cl\n  variants: -DN=1 # alone\n'
    shape '-DN=1,-DN=9' 'programs:\n- source: a.cl\n  matrix: {N: 1}\n  variants:\n  # none yet\n'
    shape '-DN=1,-DN=9' 'programs:\n- source: a.cl\n  variants:\n    options: -DN=1\n'
    shape '-DN=1,-DN=9' 'programs:\n- source: a.cl\n  variants: [\n    -DN=1, # é\n  ]\n'
    shape '-DN=1,-DN=9' 'programs:\n- source: a.cl\n  variants:\n  - >\n    -DN=1\n\n# end\n'
    shape '-DN=1,-DN=9' '{"programs": [{"source": "a.cl", "variants": ["-DN=1"]}]}'
    shape '-DN=9' '---\nprograms:\n- {source: a.cl, prebuild: false}\n...\n'
    # What programs share stays as it is for the others.
    shape '-DN=1,-DN=9;-DN=1' 'programs:\n- source: a.cl\n  variants: &v\n  - -DN=1\n- {source: b.cl, variants: *v}\n'
    shape '-DN=1,-DN=9;-DN=1' 'x-v: &v [-DN=1]\nprograms:\n- source: a.cl\n  variants: *v\n- {source: b.cl, variants: *v}\n'
    shape '-DN=1,-DN=9;-DN=1' 'x-p: &p {variants: [-DN=1]}\nprograms:\n- {<<: *p, source: a.cl}\n- {<<: *p, source: b.cl}\n'
    shape '-DN=1,-DN=9;-DN=1' 'programs:\n- &p\n  source: a.cl\n  variants: [-DN=1]\n- {<<: *p, source: b.cl}\n'
    shape '-DN=9;' 'x-p: &p {prebuild: false}\nprograms:\n- {<<: *p, source: a.cl}\n- {<<: *p, source: b.cl}\n'
    shape '-DN=1,-DN=9' '\xef\xbb\xbf# 测试\r\nprograms:\r\n- source: a.cl\r\n  variants:\r\n  - -DN=1\r\n'
    equal "$(grep -cv $'\r$' lib/kiln.yaml)" 0
}

test_options_stay_text() {
    use_fake_driver
    echo 'programs: [{source: a.cl, provides: a, prebuild: false}]' | library
    local asked=(a "-DN=1 -DA={1,2} -DB=x:#y -DC='é'" a '-DN=2 -DS="a: b" -DP=*p -DL=[\]')
    learn "${asked[@]}"
    kiln build -q lib -o a.kiln
    equal "$(ask a.kiln "${asked[@]}" | paste -sd,)" '1 bundle none,2 bundle none'
}

test_a_manifest_of_any_name_keeps_its_link_and_mode() {
    use_fake_driver
    echo 'programs: [{source: a.cl, variants: [-DN=1]}]' | library
    mv lib/kiln.yaml 'lib/real one.yaml'
    chmod 640 'lib/real one.yaml'
    ln -s 'real one.yaml' lib/net.yml
    expect 0 kiln record -o lib/net.yml -- "$ASK" a.kiln a -DN=2
    has 'lib/real one.yaml' -DN=2
    equal "$(stat -c %a 'lib/real one.yaml')" 640
    [[ -L lib/net.yml && ! -e lib/kiln.yaml ]]
}

test_a_part_gains_the_variants_of_its_own_programs() {
    use_fake_driver
    mkdir lib
    echo 'programs: [{source: b.cl, variants: [-DN=1]}]' >lib/more.yaml
    printf 'programs: [{source: a.cl, variants: [-DN=1]}]\nparts: [more.yaml]\n' | library
    learn b -DN=2
    cmp before lib/kiln.yaml
    equal "$(variants)" '-DN=1;-DN=1,-DN=2'
}

test_a_folder_with_no_manifest_gets_one() {
    use_fake_driver
    mkdir lib
    echo 'kernel void a(global int *out) { out[0] = N; }' >lib/a.cl
    kiln build -q lib -o a.kiln
    learn a -DN=2
    equal "$(variants)" ',-DN=2'
    equal "$(ask a.kiln a -DN=2)" '2 bundle none'
}

test_tuned_macros_stay_open() {
    use_fake_driver
    echo 'programs: [{source: a.cl, tune: {TILE: [8, 16]}, variants: [-DN=1]}]' | library
    learn a -DN=1 a -DN=2
    has err 'recorded 2 new variants and 0 new launches; lib has 4 variants'
    has lib/kiln.yaml 'variants: [-DN=1, -DN=2]'
}

test_source_text_finds_its_program() {
    use_fake_driver
    mkdir lib
    echo 'kernel void probe(global int *out) { out[0] = N; }' >lib/probe.cl
    echo 'kernel void probe(global int *out) { out[0] = 7; }' >stranger.cl
    echo 'programs: [{source: probe.cl, variants: [-DN=1]}] # mine' | library
    expect 0 kiln record -o lib/kiln.yaml -- "$ASK" a.kiln @lib/probe.cl -DN=2 @stranger.cl ''
    has err 'no program of this library'
    has lib/kiln.yaml '# mine'
    equal "$(variants)" '-DN=1,-DN=2'
    cp lib/kiln.yaml learned
    expect 0 kiln record -o lib/kiln.yaml -- "$ASK" a.kiln @stranger.cl ''
    has err 'NOTHING WAS RECORDED'
    cmp learned lib/kiln.yaml
}

test_what_would_break_the_library_is_not_added() {
    mkdir lib
    printf 'kernel void one(global int *out) { out[0] = N; }\n#if N == 1\nkernel void two(void) {}\n#endif\n' >lib/c.cl
    echo 'programs: [{source: c.cl, kernels: [one, two], variants: [-DN=1], launches: {kernel: one, global: [1], local: [1]}}]' | library
    expect 1 kiln record -o lib -- "$ASK" a.kiln one -DN=2 one '-DN=)'
    has err 'c.cl lacks the kernel two under these options'
    has err 'it does not compile'
    cmp before lib/kiln.yaml

    use_fake_driver
    # shellcheck disable=SC2016 # the manifest's own $
    echo 'programs: [{source: a.cl, variants: [-DN=1 -DW=4], launches: {kernel: a, global: [$W]}}]' | library
    expect 1 kiln record -o lib -- "$ASK" a.kiln a -DN=2
    has err 'kiln.yaml is unchanged'
    has err 'a.cl [-DN=2]'
    cmp before lib/kiln.yaml
}

test_recordings_at_once_all_count() {
    use_fake_driver
    echo 'programs: [{source: a.cl, provides: a, prebuild: false}]' | library
    for n in 1 2 3 4; do
        kiln record -o lib -- "$ASK" a.kiln a -DN=$n >/dev/null 2>&1 &
    done
    wait
    equal "$(variants)" '-DN=1,-DN=2,-DN=3,-DN=4'
}
