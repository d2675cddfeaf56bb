# shellcheck shell=bash
# The probes that prove a form of binary on a target, before any is stored.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"

# A fake driver whose binaries can be finished, and the sample library in `lib`.
finishing_driver() {
    use_fake_driver
    export FAKE_PLATFORM='NVIDIA CUDA' FAKE_CUBINS=1 FAKE_CAPABILITY=90 FAKE_LOG=$WORK/steps
    sample lib
}

# states BUNDLE: the distinct states of its entries.
states() {
    kiln list "$1" --json | jq -r '[.. | .state? | strings] | unique | join(",")'
}

# probes COUNT COMMAND...: it succeeds, and launches so many probes from a binary.
probes() {
    : >steps
    expect 0 "${@:2}"
    equal "$(grep -c '^probe-load' steps || true)" "$1"
}

# A manifest whose module answers 12, where its default is 7.
module_library() {
    use_fake_driver
    export FAKE_IL=1 FAKE_LOG=$WORK/steps
    cp "$ROOT/tests/fuzz/seeds/spirv/answer.spv" a.spv
    echo 'programs: [{source: a.spv, constants: {3: {int: 12}}}]' >kiln.yaml
}

test_finished_code_that_does_not_run_gives_way_to_the_plain_binary() {
    finishing_driver
    KILN_PROBE_FILE='' kiln build -q lib -o trusted.kiln
    equal "$(states trusted.kiln)" finished
    for fault in 'wrong gives nothing, where the source gives the result' \
        'fail gives CL_OUT_OF_RESOURCES (-5)' 'crash the driver crashed'; do
        export FAKE_FAULTS=cubin:${fault%% *},probe-cubin:${fault%% *}
        expect 0 kiln build lib -o a.kiln --force
        has err 'not finished, since a probe fails as a finished binary'
        has err "${fault#* }"
        equal "$(states a.kiln)" plain
        all_hit a.kiln
        expect 0 kiln list a.kiln --json
        has out "${fault#* }"
        expect 0 kiln verify a.kiln
        expect 1 kiln verify trusted.kiln
        has err 'are not safe'
    done
}

test_a_probe_that_hangs_costs_only_its_form() {
    finishing_driver
    FAKE_FAULTS=probe-cubin:hang expect 0 kiln build lib -o a.kiln --timeout 2
    has err 'a probe fails as a finished binary: the driver gave no answer'
    all_hit a.kiln
    kiln build -q lib -o a.kiln
    equal "$(states a.kiln)" finished
}

test_with_no_safe_binary_the_source_is_built_at_run_time() {
    finishing_driver
    export FAKE_FAULTS=probe-load:crash
    expect 0 kiln build lib -o a.kiln
    has err 'left out: a probe fails as a plain binary: the driver crashed'
    equal "$(answers a.kiln)" '111 source not-built,112 source not-built,17 source not-built'
    expect 1 kiln build lib -o closed.kiln --no-source
    has err 'a probe fails as a stripped, plain binary'
    [[ ! -e closed.kiln ]] || fail 'it was written'
}

test_a_bundle_does_not_show_when_its_probes_ended() {
    finishing_driver
    export FAKE_FAULTS=probe-cubin:wrong
    sed -i 's/N: \[1, 2\]/N: [1, 2, 3, 4, 5, 6, 7, 8]/' lib/kiln.yaml
    kiln build -q lib -o one.kiln -j1
    FAKE_FAULTS=$FAKE_FAULTS,probe-build:slow kiln build -q lib -o many.kiln -j8
    cmp one.kiln many.kiln
    probes 0 kiln build lib -o one.kiln
    has out '9 reused'
}

test_a_pass_is_remembered_for_its_target_and_form_only() {
    finishing_driver
    unset KILN_PROBE_FILE
    probes 2 kiln build lib -o a.kiln # the cubin, and its spare
    [[ -s $XDG_CACHE_HOME/kiln/probes ]] || fail 'nothing is remembered'
    probes 0 kiln build lib -o b.kiln
    cmp a.kiln b.kiln
    probes 2 kiln verify a.kiln
    has out '3 of 3 binaries loaded here, 3 proven'
    probes 1 kiln build lib -o c.kiln --no-source
    FAKE_VERSION=2 probes 2 kiln build lib -o c.kiln
    { cat "$BUILD/bin/kiln" && echo another build; } >other-kiln && chmod +x other-kiln
    probes 2 ./other-kiln build lib -o d.kiln

    head -c 20 /dev/urandom >"$XDG_CACHE_HOME/kiln/probes"
    probes 0 kiln build lib -o a.kiln # nothing to compile
    probes 2 kiln build lib -o a.kiln --force
    probes 0 kiln build lib -o a.kiln --force
}

test_only_the_features_in_use_are_probed() {
    use_fake_driver
    export FAKE_LOG=$WORK/steps FAKE_FAULTS=probe-load:fail:denorms
    echo 'kernel void k(global int *out) { out[0] = N; }' >k.cl
    probes 1 kiln build k.cl --options -DN=4 -o a.kiln
    echo 'programs: [{source: k.cl, variants: [{options: -DN=4}, {options: -DN=5 -cl-denorms-are-zero}]}]' >kiln.yaml
    probes 1 kiln build kiln.yaml -o b.kiln
    has err 'a probe with -cl-denorms-are-zero fails as a plain binary'
    equal "$(ask b.kiln k -DN=4 k '-DN=5 -cl-denorms-are-zero' | paste -sd,)" '4 bundle none,5 source not-built'
}

test_lost_constants_leave_a_module_to_be_built_at_run_time() {
    module_library
    expect 0 kiln build kiln.yaml -o trusted.kiln
    export FAKE_LOSES=constants KILN_PROBE_FILE=
    expect 0 kiln build kiln.yaml -o a.kiln
    has err 'a probe with SPIR-V and specialisation constants fails as a plain binary'
    equal "$(ask a.kiln answer '')" '12 source not-built'
    expect 1 kiln verify trusted.kiln

    kiln build -q a.spv -o defaults.kiln
    equal "$(ask defaults.kiln answer '')" '7 bundle none'
}

test_a_program_stores_no_binary_that_needs_a_probe() {
    module_library
    kiln build -q kiln.yaml --source-only -o source.kiln
    export KILN_CACHE_DIR=$WORK/cache FAKE_LOSES=constants
    for _ in 1 2; do
        equal "$(ask source.kiln answer '' | cut -d' ' -f1,2)" '12 source'
    done
    kiln cache finish || true
    equal "$(ask source.kiln answer '' | cut -d' ' -f1,2)" '12 source'
    unset FAKE_LOSES
    kiln cache finish
    equal "$(ask source.kiln answer '')" '12 cache none'
}

# The pass that the first build leaves lets the second stand in for a release that had no probes.
test_an_unprobed_binary_of_an_early_rusticl_is_not_used() {
    module_library
    export FAKE_PLATFORM=rusticl
    for version in 25.0.7 26.1.9; do
        export FAKE_VERSION=$version
        kiln build -q kiln.yaml -o a.kiln
        FAKE_LOSES=constants kiln build -q kiln.yaml -o a.kiln --force
        KILN_LOG=1 expect 0 ask a.kiln answer ''
        has out '12 source'
        has err 'may lack its specialisation constants'
        expect 1 kiln build kiln.yaml --no-source -o closed.kiln
        has err 'may lack its specialisation constants'
    done
    for version in 26.2.0 26.10.1 27.0.0; do
        export FAKE_VERSION=$version
        kiln build -q kiln.yaml -o a.kiln
        equal "$(ask a.kiln answer '')" '12 bundle none'
    done
}

test_a_link_is_probed_as_a_link() {
    use_fake_driver
    export FAKE_LINK=1 FAKE_LOSES=link
    echo 'kernel void answer(global int *out) { out[0] = 31; }' >a.cl
    local program=("$BUILD/tests/client" source=a.cl compile link run source=a.cl build run)
    expect 0 kiln record -o recorded -- "${program[@]}"
    expect 0 kiln build recorded -o a.kiln
    has err 'a probe with a link fails as a plain binary'
    has out '1 left out'
    equal "$(kiln run a.kiln -- "${program[@]}" | paste -sd,)" 31,31
}

test_a_device_that_computes_nothing_proves_nothing() {
    module_library
    sample lib
    export FAKE_FAULTS=probe-launch:wrong
    for _ in 1 2; do
        expect 0 kiln build lib -o a.kiln --force --json
        has err "are not proven to give the source's results: a probe fails even from source: its launch gives nothing"
        equal "$(jq '.built, (.unproven | length)' out | paste -sd,)" 3,1
    done
    expect 0 kiln verify a.kiln
    has out '3 of 3 binaries loaded here, 0 proven'
    has err 'are not proven'
    expect 0 kiln build kiln.yaml -o module.kiln
    has out '1 left out'
}

test_a_named_target_is_proven_only_by_a_device_that_is_here() {
    finishing_driver
    FAKE_FAULTS=probe-cubin:wrong expect 0 kiln build lib --target nvidia:sm_90 -o a.kiln
    has err 'a probe fails as a finished binary'
    command -v ocloc || skip 'ocloc is not installed'
    expect 0 kiln build lib/probe.cl -I lib/include --target intel:tgllp -o b.kiln
    has err "are not proven to give the source's results: no device here can run its code"
}

test_pocl_proves_its_finished_code_with_options_that_act_at_run_time() {
    echo 'kernel void k(global int *out) { out[0] = 3; }' >k.cl
    expect 0 kiln build k.cl --options=-cl-denorms-are-zero -o a.kiln --json
    equal "$(jq -c '[.finished, .warnings, .unproven]' out)" '[1,[],[]]'
}
