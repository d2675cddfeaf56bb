# shellcheck shell=bash
# kiln diff.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"
# shellcheck source=tests/foreign.sh
source "$ROOT/tests/foreign.sh"

GOLDEN=$ROOT/tests/golden

# differs [OPTION...]: builds `lib` anew, and compares a.kiln with that. The report is on stdin.
differs() {
    rm -f b.kiln
    kiln build -q lib -o b.kiln "$@" </dev/null
    expect 1 kiln diff a.kiln b.kiln
    diff - out
}

test_how_a_bundle_is_stored_is_no_difference() {
    fake_sample
    kiln build -q lib -o b.kiln --level 0
    kiln extract a.kiln -o again
    kiln build -q again -o c.kiln
    use_drivers
    for other in {a,b,c}.kiln; do
        expect 0 kiln diff a.kiln "$other" --binaries
        equal "$(cat out err)" ''
    done
    expect 0 kiln diff "$GOLDEN"/v{1,2}-forms.kiln --binaries
    expect 0 kiln diff "$GOLDEN/v1.kiln" a.kiln --json
    equal "$(jq -c '[.same, .by, .targets, .programs]' out)" '[true,[],[],[]]'
}

test_other_bytes_alone_count_only_when_asked() {
    fake_sample
    FAKE_PAD=64 kiln build -q lib -o b.kiln
    expect 0 kiln diff a.kiln b.kiln
    has err '3 binaries have other bytes'
    expect 1 kiln diff a.kiln b.kiln --binaries
    has out 'variant changed: sum.cl [-DN=2], by binary'
}

test_a_change_of_source_names_its_files() {
    fake_sample
    echo 'kernel void more(void) {}' >lib/include/more.h
    echo '#include "more.h"' >>lib/probe.cl
    echo 'kernel void fresh(void) {}' >lib/fresh.cl
    sed -i '/source: sum.cl/,/kernel: sum/d; $a\  - fresh.cl' lib/kiln.yaml
    differs <<'END'
program changed: probe.cl, by source (probe.cl, include/more.h added)
  variant changed: probe.cl, by source
    on Fake GPU (Fake):
      kernel more: added
program removed: sum.cl
  variant removed: sum.cl [-DN=1]
  variant removed: sum.cl [-DN=2]
program added: fresh.cl
  variant added: fresh.cl
END
    expect 1 kiln diff b.kiln a.kiln --json
    equal "$(jq -c '.programs[] | select(.change == "changed") | [.by, .files, .variants[].entries[].kernels[].change]' out)" \
        '[["source"],[{"name":"probe.cl","change":"changed"},{"name":"include/more.h","change":"removed"}],"removed"]'
    expect 1 kiln diff -q a.kiln b.kiln
    equal "$(cat out err)" ''
}

# variants OLD NEW: what became of each, on one line.
variants() {
    local name
    echo 'kernel void k(void) {}' >k.cl
    for name in old new; do
        echo "programs: [{source: k.cl, kernels: [k], $1}]" >kiln.yaml
        kiln build -q . -o $name.kiln --source-only
        shift
    done
    { kiln diff old.kiln new.kiln --json || true; } |
        jq -r '[.programs[].variants[] | "\(.old.options // "+") > \(.new.options // "-") \(.by | join(","))"] | join("; ")'
}

test_variants_are_paired_where_that_is_unambiguous() {
    equal "$(variants 'variants: ["-DA=1 -DB=2"]' 'variants: ["-DB=2 -DA=1"]')" ''
    equal "$(variants 'matrix: {T: [a, b], N: 8}' 'matrix: {T: [a, b, c], N: 16}')" \
        '-DT=a -DN=8 > -DT=a -DN=16 options; -DT=b -DN=8 > -DT=b -DN=16 options; + > -DT=c -DN=16 '
    equal "$(variants 'matrix: {N: [1, 2]}' 'matrix: {N: [1, 3]}')" '-DN=2 > -DN=3 options'
    equal "$(variants 'matrix: {N: [1, 2]}' 'matrix: {N: [3, 4]}')" '-DN=1 > - ; -DN=2 > - ; + > -DN=3 ; + > -DN=4 '
    equal "$(variants 'matrix: {N: [1, 2]}' 'matrix: {N: [1, 2]}, options: -DX')" '-DN=1 > -DN=1 options; -DN=2 > -DN=2 options'
    equal "$(variants 'variants: [-DA]' 'variants: [{options: -DA, optional: true, launches: {kernel: k, global: 8}}]')" \
        '-DA > -DA launches,manifest'
    equal "$(variants '' 'limits: {spills: 0}')" ''
    expect 1 kiln diff old.kiln new.kiln
    equal "$(cat out)" 'program changed: k.cl, by limits'
}

test_a_target_whose_driver_was_updated_is_a_changed_one() {
    export FAKE_DEVICES='A (LLVM 15);B;C'
    fake_sample
    FAKE_DEVICES='A (LLVM 19);B;D' FAKE_VERSION=2.0 differs <<'END'
target changed: A (LLVM 19) (Fake), by driver (version 1.0 -> 2.0)
target changed: B (Fake), by driver (version 1.0 -> 2.0)
target removed: C (Fake), driver 1.0
target added: D (Fake), driver 2.0
END
    KILN_SALT=x differs --device B <<'END'
target removed: A (LLVM 15) (Fake), driver 1.0
target changed: B (Fake), by environment (salt none -> x)
target removed: C (Fake), driver 1.0
END
}

test_another_build_of_a_driver_of_the_same_version_is_named() {
    fake_sample
    objcopy --remove-section .note.gnu.build-id "$BUILD/tests/libfake.so" libfake.so
    echo "$WORK/libfake.so" >"$OCL_ICD_VENDORS/fake.icd"
    differs <<<'target changed: Fake GPU (Fake), by driver (another libfake.so)'
}

# A target's key covers neither a library that only a build loads, nor a family's compiler.
test_a_new_compiler_under_the_same_key_is_a_change_of_driver() {
    export FAKE_COMPILER=$WORK/libcompiler.so
    cc -shared -x c -o libcompiler.so - <<<'int release = 1;'
    fake_sample
    cc -shared -x c -o libcompiler.so - <<<'int release = 2;'
    differs <<<'target changed: Fake GPU (Fake), by driver (another libcompiler.so)'

    unset FAKE_COMPILER
    export FAKE_PLATFORM='NVIDIA CUDA' FAKE_CAPABILITY=90
    kiln build -q lib -o a.kiln --target nvidia:sm_90 --prune
    objcopy --remove-section .note.gnu.build-id "$BUILD/tests/libfake.so" libfake.so
    echo "$WORK/libfake.so" >"$OCL_ICD_VENDORS/fake.icd"
    FAKE_PAD=8 differs --target nvidia:sm_90 <<<'target changed: nvidia:sm_90 (NVIDIA CUDA), by driver (another build of its compiler)'
}

test_the_figures_of_each_kernel_are_compared() {
    mkdir lib
    echo 'kernel void k(global int *o) { local int t[N]; t[*o] = 1; barrier(CLK_LOCAL_MEM_FENCE); *o = t[1]; }' >lib/k.cl
    kiln build -q lib -o a.kiln -DN=8
    kiln build -q lib -o b.kiln -DN=9
    expect 1 kiln diff a.kiln b.kiln
    has out 'program changed: k.cl, by options (-DN=8 -> -DN=9)'
    has out 'local memory 32 -> 36 bytes'

    echo 'warning: kernel spills  compiled SIMD8 allocated 128 regs and spilled around 286' >worse.log
    foreign c.kiln Intel intel.zebin '' intel.log
    foreign d.kiln Intel intel.zebin '' "$WORK/worse.log"
    expect 1 kiln diff c.kiln d.kiln
    has out 'variant changed: uses.cl, by binary'
    equal "$(grep kernel out)" '      kernel spills: spills 165 -> 286 registers'
    expect 1 kiln diff c.kiln d.kiln --json
    equal "$(jq -c '[.programs[].variants[].entries[].kernels[] | .kernel, .old.spilled_registers, .new.spilled_registers]' out)" \
        '["spills",165,286]'
}

test_states_tunings_constants_and_the_lack_of_source_are_causes() {
    fake_sample
    differs --no-source 2>err <<<'bundle changed, by no-source (only the old one has source)'
    differs --source-only <<<'target removed: Fake GPU (Fake), driver 1.0'
    rm b.kiln
    FAKE_FAULTS=build:fail:-DN=2 expect 1 kiln build lib -o b.kiln --keep-going
    expect 1 kiln diff a.kiln b.kiln
    diff - out <<'END'
program changed: sum.cl, by state
  variant changed: sum.cl [-DN=2], by state
    on Fake GPU (Fake): plain -> failed
END
    for bundle in v1-tuned v1-radeon; do
        kiln build -q "$GOLDEN/$bundle.kiln" -o tuned.kiln --source-only 2>err
        kiln build -q tuned.kiln -o untuned.kiln --source-only --no-tuning
        expect 1 kiln diff tuned.kiln untuned.kiln --json
        equal "$(jq -c '[.by, ([.programs[].variants[].by[]] | unique)]' out)" '[[],["tunings"]]'
    done
    cp -r "$GOLDEN/v1-forms" forms
    kiln build -q forms -o old.kiln --source-only 2>err
    sed -i -E '/constants/s/: [0-9]+\}/: 77}/' forms/kiln.yaml
    kiln build -q forms -o new.kiln --source-only 2>err
    expect 1 kiln diff old.kiln new.kiln --json
    equal "$(jq -c '[.programs[].by]' out)" '[["constants"]]'
}

test_cache_entries_are_compared() {
    expect 0 kiln diff "$GOLDEN"/v{1,2}-cache/*.kiln
    expect 1 kiln diff "$GOLDEN"/v2-cache/*.kiln "$GOLDEN/v2.kiln"
    has out 'program added: probe.cl'
}

test_trouble_is_status_2() {
    fake_sample
    expect 2 kiln diff a.kiln
    expect 2 kiln diff a.kiln missing.kiln
    has err missing.kiln
    expect 2 kiln diff lib/sum.cl a.kiln -q
    has err lib/sum.cl
    local size
    size=$(stat -c %s a.kiln)
    head -c $((size - 1)) a.kiln >short.kiln
    expect 2 kiln diff short.kiln short.kiln
    for ((offset = 0; offset < size; offset += 97)); do
        cp a.kiln bad.kiln
        flip bad.kiln $offset
        expect 2 kiln diff a.kiln bad.kiln --json
        equal "$(cat out)" ''
    done
    expect 2 bash -c 'kiln diff a.kiln a.kiln --json >/dev/full'
}

test_many_variants_are_paired_in_linear_time() {
    echo 'kernel void k(void) {}' >k.cl
    for tile in 8 16; do
        echo "programs: [{source: k.cl, kernels: [k], matrix: {A: [$(seq -s, 100)], B: [$(seq -s, 100)], TILE: $tile}}]" >kiln.yaml
        kiln build -q . -o $tile.kiln --source-only --level 0
    done
    under_sanitizer || ulimit -t 5
    expect 1 kiln diff 8.kiln 16.kiln
    equal "$(grep -c 'variant changed' out)" 10000
    has out '(-DA=37 -DB=73 -DTILE=8 -> -DA=37 -DB=73 -DTILE=16)'
}
