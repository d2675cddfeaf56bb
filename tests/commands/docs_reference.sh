# shellcheck shell=bash
# Follows docs/compiling.md and docs/manifest.md, and holds docs/commands.md against the command.
# shellcheck source=tests/manual.sh
source "$ROOT/tests/manual.sh"
# shellcheck source=tests/fleet.sh
source "$ROOT/tests/fleet.sh"

test_compiling() {
    command -v ocloc || skip 'ocloc is not installed'
    reader_at_home
    follow compiling 'Check as you edit' 'Build a bundle' 'Devices that are not here' 'Before a release'
    equal "$(kiln list saxpy.kiln --json | jq '.targets | length')" 2
}

test_compiling_with_figures() {
    [[ $(ocloc query OCL_DRIVER_VERSION >/dev/null && cat OCL_DRIVER_VERSION) == 22.43.* ]] ||
        skip 'the page has the figures of ocloc 22.43'
    reader_at_home
    follow compiling 'See what a kernel uses' 'Set limits' 'Compare two bundles'
}

# ---- The manifest --------------------------------------------------------------------------------

# Builds a manifest of the page as a.kiln.
on_yaml() {
    cp "$1" kiln.yaml
    expect 0 kiln build . -o a.kiln
}

# variants: the options of each variant of a.kiln, sorted.
variants() {
    kiln list a.kiln --json | jq -r '.programs[].variants[].options' | sort | paste -sd,
}

test_manifest_with_variants() {
    use_fake_driver
    mkdir include
    echo 'kernel void gemm(global int *out) { out[0] = TILE; }' >gemm.cl
    follow manifest 'kiln.yaml'
    equal "$(variants)" "$(printf -- '-DT=%s -DTILE=%s\n' double 8 float 16 float 8 int 16 int 8 short 4 | paste -sd,)"
    follow manifest 'Limits'
    has err 'is not checked'
    follow manifest 'Tuned macros'
    expect 0 kiln build . -o b.kiln --all-candidates --json
    equal "$(jq .built out)" 6
}

test_manifest_of_a_framework() {
    use_fake_driver
    mkdir shared lib && cd lib || exit
    echo 'kernel void op_ADD(global int *out) { out[0] = 3; }' >../shared/op.cl
    follow manifest 'Kernels that depend on options:1'
    equal "$(ask a.kiln op_ADD -DANY)" '3 source unknown-variant'
}

test_manifest_grows_by_a_run() {
    reader_at_home
    echo 'programs: [{source: saxpy.cl, provides: [saxpy], prebuild: false}]' >kernels/kiln.yaml
    make -s saxpy saxpy.kiln
    follow manifest 'Kernels that depend on options:2'
    has kernels/kiln.yaml 'prebuild: true'
    has kernels/kiln.yaml -DT=float
}

test_manifest_with_a_computed_include() {
    mkdir kernels
    echo 'kernel void answer(global int *out) { out[0] = 6; }' >kernels/common.h
    block manifest 'Headers' >a.cl
    kiln build -q a.cl -DKERNEL_DIR=kernels -o a.kiln
    equal "$(ask a.kiln answer '')" '6 bundle none'
}

test_manifest_with_a_link_and_a_failure() {
    local name
    for name in filter maths noise extra; do
        echo "int $name(void) { return 10; }" >$name.cl
    done
    echo 'int filter(void), noise(void); kernel void k(global int *o) { *o = filter() + noise() + N; }' >main.cl
    follow manifest 'Links'
    equal "$(ask a.kiln k -DN=4)" '24 bundle none'
    echo '#error no tensor cores' >probe.cl
    follow manifest 'Builds that are meant to fail'
    equal "$(kiln list a.kiln --json | jq -r '.programs[].variants[].entries[].state')" failed
}

test_manifest_with_a_module() {
    use_fake_driver
    export FAKE_IL=1
    cp "$ROOT/tests/fuzz/seeds/spirv/answer.spv" blur.spv
    follow manifest 'SPIR-V'
    equal "$(ask a.kiln answer '')" '12 bundle none'
}

# ---- Commands ------------------------------------------------------------------------------------

# promises COMMAND ARGUMENT...: its JSON has each field of its row, whose name goes on with $FORM.
promises() {
    local fields field
    fields=$(sed -n "s/^| \`$1\`${FORM:-} | //p" "$ROOT/docs/commands.md" | tr -d '`,|')
    [[ $fields ]] || fail "the page has no fields for $1"
    kiln "$@" --json >out || (($? == 1))
    jq -r 'keys[]' out >found
    for field in $fields; do
        grep -qx "$field" found || fail "kiln $* has no field $field"
    done
}

test_json_has_the_promised_fields() {
    use_fake_driver
    echo 'kernel void answer(global int *out) { out[0] = 6; }' >a.cl
    promises check a.cl
    promises build a.cl -o a.kiln
    promises devices
    promises targets 'nvidia:*'
    promises list a.kiln
    promises show a.kiln
    FORM=' with a kernel' promises show a.kiln answer
    promises diff a.kiln a.kiln
    promises verify a.kiln
    promises explain a.kiln
    promises bench a.kiln --rounds 1 --against source --dir .
    echo 'programs: [{source: a.cl, launches: {kernel: answer, global: 4, args: {zeros: 16}}}]' >kiln.yaml
    promises tune . -o a.tuning
    promises merge a.kiln -o b.kiln
    mkdir -m 700 cache
    promises cache --dir cache
    promises status
}

test_every_variable_of_the_manual_page_is_listed() {
    local name
    sed '/^.SS Private/,$d' "$ROOT/scripts/packaging/environment.man" | grep -oE 'KILN_[A-Z_]+' >names
    while read -r name; do
        has "$ROOT/docs/commands.md" "\`$name"
    done <names
}
