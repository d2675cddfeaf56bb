# shellcheck shell=bash
# `kiln check`.

# shellcheck source=tests/fleet.sh
source "$ROOT/tests/fleet.sh"

counts() {
    jq -c '[.passed, .skipped, .left_out, .failed]' out
}

files() {
    find . -mindepth 1 ! -name out ! -name err ! -name .steps | sort
}

test_it_compiles_each_variant_once_and_writes_nothing() {
    use_fake_driver
    make_library
    mkdir home
    export HOME=$WORK/home FAKE_DEVICES=A,B
    unset XDG_CACHE_HOME KILN_PROBE_FILE
    local before
    before=$(files)
    equal "$(builds expect 0 kiln check lib)" 10
    equal "$(wc -l <.steps)" 10
    has out '2 programs, 5 variants, 2 targets: 10 passed'
    equal "$(builds expect 0 kiln check -q lib --device B -DX=1 -cl-mad-enable)" 5
    equal "$(grep '^build B .*-DX=1' .steps | grep -c -- -cl-mad-enable)" 5
    equal "$(cat out err)" ''
    equal "$(files)" "$before"
}

test_every_input_is_checked_whatever_becomes_of_the_others() {
    use_fake_driver
    make_library
    kiln build -q lib -o app.kiln
    kiln build -q lib -o secret.kiln --no-source
    mkdir 'a b' && printf '#error no\nkernel void k(void) {}\n' >'a b/other.cl'
    equal "$(builds expect 1 kiln check 'a b/other.cl' absent.cl lib/other.cl app.kiln secret.kiln lib/kiln.yaml --json)" 12
    equal "$(counts) $(jq '.targets | length' out)" '[11,0,0,3] 1'
    equal "$(jq -r '.errors[].program' out)" 'a b/other.cl'
    has err 'cannot read absent.cl'
    has err 'secret.kiln was built with --no-source'
    expect 1 kiln check absent.cl
    expect 2 kiln check
    expect 2 kiln check lib -o app.kiln
    expect 1 kiln check lib --device none
    has err 'no device matches "none"'
}

test_a_crash_or_a_hang_fails_that_variant_alone() {
    use_fake_driver
    make_library
    FAKE_FAULTS=build:crash:N=1,build:hang:N=3 expect 1 kiln check lib -j1 --timeout 2 --json
    equal "$(counts)" '[3,0,0,2]'
    equal "$(jq -c '[.errors[] | [.options, .message[:18]]]' out)" '[["-DN=1","the driver crashed"],["-DN=3","the driver gave no"]]'
}

test_a_manifest_means_what_it_means_to_a_build() {
    use_fake_driver
    export FAKE_IL=1 FAKE_LINK=1
    cp "$ROOT/tests/fuzz/seeds/spirv/answer.spv" .
    echo 'kernel void k(global int *out) { out[0] = 1; }' | tee a.cl b.cl >c.cl
    cat >kiln.yaml <<'END'
programs:
  - source: answer.spv
  - {name: linked, link: [b.cl]}
  - source: a.cl
    kernels: [k]
    variants:
      - {options: -DWIDE, requires: [cl_khr_none]}
      - {options: -DBAD, optional: true}
  - source: c.cl
    tune: {GROUP: [4, 8, 16]}
    launches: [{kernel: k, global: [64], local: [$GROUP]}]
END
    export FAKE_FAULTS=build:fail:BAD
    local more
    for more in -q --all-candidates; do
        kiln build . -o a.kiln --force --json "$more" 2>err >built
        expect 0 kiln check . --json "$more"
        equal "$(counts)" "$(jq -c '[.built, 1, 1, 0]' built)"
    done
    sed -i 's/void k/void j/' c.cl
    expect 1 kiln check .
    has err 'a launch names the kernel "k", which no variant has'
}

test_inputs_share_a_warning_and_one_start_of_the_driver() {
    command -v strace >/dev/null || skip 'strace is not installed'
    under_sanitizer && skip 'the leak checker does not run under strace'
    mkdir one two
    echo '#warning shared' >common.h
    printf '#include "../common.h"\nkernel void k(global float *a) { *a = sqrt(*a); }\n' | tee one/k.cl >two/k.cl
    local before
    before=$(files)
    expect 0 strace -f -qq -o .steps -e trace=execve kiln check one/k.cl two -j1
    equal "$(grep -c 'common.h:1:2: warning: shared' err) $(grep -c execve .steps)" '1 2'
    equal "$(files)" "$before"
    kiln build -q one --source-only -o one.kiln
    expect 1 kiln check one.kiln two -Werror --json
    equal "$(jq -c '[.errors[].program]' out)" '["one.kiln(k.cl)","two(k.cl)"]'
    has err 'one.kiln(../common.h):1:2: error: shared'
    has err 'two/../common.h:1:2: error: shared'
    expect 0 kiln check one -w -q
    equal "$(cat err)" ''
}

# finds_faults OPTION...: an error, a function that is nowhere, and a kernel that the manifest misnames.
finds_faults() {
    printf 'kernel void k(global int *a)\n{\n    *a = absent;\n}\n' >typo.cl
    printf 'int f(int);\nkernel void k(global int *a) { *a = f(*a); }\n' >undefined.cl
    sed 's/^int f/__attribute__((overloadable)) &/; s/f(/mine(/' undefined.cl >mangled.cl
    echo '/* overloadable */ kernel void blur(global float *a) { printf("%d", (int)exp(a[get_global_id(0)])); }' >good.cl
    echo 'programs: [{source: good.cl, kernels: [blur, blurr]}]' >kiln.yaml
    expect 1 kiln check typo.cl undefined.cl mangled.cl kiln.yaml --json -j1 "$@"
    equal "$(jq -c '[.diagnostics[] | select(.line) | [.file, .line, .column]]' out)" '[["typo.cl",3,10]]'
    equal "$(jq -c '[.errors[].program]' out)" '["good.cl","mangled.cl","typo.cl","undefined.cl"]'
    has err 'it has no kernel "blurr"'
}

test_pocl_stops_before_its_link_and_still_finds_what_a_link_would() {
    finds_faults
    has err 'Cannot find symbol f'
    has err 'Cannot find symbol _Z4minei'
    printf '#ifndef __KILN_OBJECT__\n#error this is a whole build\n#endif\n' >>good.cl
    expect 0 kiln check good.cl
}

test_ocloc_runs_three_times_and_makes_no_machine_code() {
    command -v ocloc >/dev/null || skip 'ocloc is not installed'
    finds_faults --target intel:tgllp
    has err 'it uses "f", which is declared and not defined'
    has err 'it uses "mine", which'

    mkdir bin
    printf '#!/bin/sh\necho "$*" >>%q\nexec %q "$@"\n' "$WORK/runs" "$(command -v ocloc)" >bin/ocloc
    chmod +x bin/ocloc
    echo 'targets: [intel:tgllp]' >>kiln.yaml && sed -i 's/, blurr//' kiln.yaml
    PATH=$WORK/bin:$PATH expect 0 kiln check kiln.yaml
    equal "$(wc -l <runs) $(grep -c -- -spv_only runs)" '3 1'

    # A build leaves a link out, but its sources can be checked.
    echo 'programs: [{name: app, link: [undefined.cl, typo.cl]}]' >link.yaml
    expect 1 kiln check link.yaml --target intel:tgllp
    has err 'typo.cl:3:10: error:'
    lacks err 'not defined'
}
