# shellcheck shell=bash
# The limits that a manifest sets on kernels' figures, and the warning about spills.
# shellcheck disable=SC2016 # the backticks are in messages
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"
# shellcheck source=tests/spills.sh
source "$ROOT/tests/spills.sh"

GOLDEN=$ROOT/tests/golden

# The bundle gpus.kiln, with the binaries of uses.cl for three GPUs. A build keeps and checks them.
three_gpus() {
    use_fake_driver
    foreign nvidia.kiln 'NVIDIA CUDA' nvidia.cubin
    foreign amd.kiln AMD amd.co
    foreign intel.kiln Intel intel.zebin '' intel.log
    kiln merge -q {nvidia,amd,intel}.kiln -o gpus.kiln
}

# past LIBRARY [PROGRAM]: each target, kernel and figure of those that is past its limit.
past() {
    limits "$@"
    cp gpus.kiln a.kiln
    kiln build lib -o a.kiln --json >out 2>err || cmp gpus.kiln a.kiln
    jq -r '[.errors[] | (.device_name | sub("[.].*"; "")) + " " +
        (.message | capture("\"(?<k>.*)\" .*`(?<f>.*)`") | .k + " " + .f)] | sort | join(", ")' out
}

test_each_figure_has_a_limit_that_may_be_reached_but_not_passed() {
    three_gpus
    equal "$(past '{registers: 256, local_memory: 384, spills: 165, scratch_memory: 128K}')" ''
    equal "$(past '{registers: 255}')" 'amd spills registers'
    has err 'error: uses.cl on amd.co (AMD): kernel "spills" is past its limit: `registers` is 256, and lib/kiln.yaml:1:21 allows 255'
    equal "$(past '{spills: 20}')" 'intel spills spills, nvidia spills spills'
    has err '`spills` is 165 registers'
    has err '`spills` is 33 instructions'
    equal "$(past '{local_memory: 383 B}')" 'amd tiled local_memory, intel tiled local_memory, nvidia tiled local_memory'
    equal "$(past '{private_memory: 4000, scalar_registers: 12}')" 'amd stacked private_memory'
    equal "$(past '{scratch_memory: 127KiB, scalar_registers: 11}')" \
        'amd spills scalar_registers, amd stacked scalar_registers, intel stacked scratch_memory'
    equal "$(past '{target: amd, code_size: 2035}')" 'amd spills code_size'
    expect 0 kiln build lib -o a.kiln --prune
}

test_the_nearest_limit_counts() {
    three_gpus
    equal "$(past '{spills: 0}' '{spills: 33}')" 'intel spills spills'
    equal "$(past '{spills: 0}' '{kernel: spills, spills: any}')" ''
    equal "$(past '{spills: 0}' '{kernel: [tiled, stacked], spills: any}')" \
        'amd spills spills, intel spills spills, nvidia spills spills'
    equal "$(past '[{target: [intel, NVIDIA], spills: any}, {spills: 0}]')" 'amd spills spills'
    equal "$(past '{target: amd, spills: 0}' '{spills: 200}')" ''
    equal "$(past '{spills: 0}' '{target: "nvidia:*", spills: 40}')" 'amd spills spills, intel spills spills'
    equal "$(past '' '[{kernel: spills, spills: 33}, {target: zebin, spills: any}]')" 'intel spills spills'
    equal "$(past '[{spills: 0}, {spills: 33}]')" 'intel spills spills'
}

test_limits_travel_with_the_library() {
    three_gpus
    limits '[{spills: 0}, {target: amd, registers: 8}]' '[{registers: 255}, {kernel: spills, target: intel, spills: any}]'
    kiln build -q lib -o source.kiln --source-only
    kiln extract source.kiln -o again
    kiln build -q again -o again.kiln --source-only
    cmp source.kiln again.kiln
    for inputs in 'gpus.kiln source.kiln' 'source.kiln gpus.kiln'; do
        # shellcheck disable=SC2086 # two words
        kiln merge -q $inputs -o merged.kiln
        expect 1 kiln build merged.kiln -o b.kiln --json
        equal "$(jq -r '[.errors[].device_name] | join(" ")' out)" 'amd.co amd.co nvidia.cubin'
        has err '`registers` is 256, and merged.kiln allows 255'
    done
    kiln merge -q merged.kiln --no-source -o stripped.kiln 2>err
    equal "$(kiln diff merged.kiln stripped.kiln --json | jq -c '[.programs[].by[]] - ["state"]')" '[]'

    limits '{spills: 5, code_size: 1M}'
    kiln build -q lib -o other.kiln --source-only
    expect 0 kiln merge source.kiln other.kiln -o both.kiln
    has err 'other.kiln limits the `spills` of uses.cl otherwise'
    kiln extract both.kiln -o both
    has both/kiln.yaml 'spills: 0'
    has both/kiln.yaml 'code_size: 1048576'

    expect 0 kiln record -o lib -- "$BUILD/tests/many" sources 1
    has lib/kiln.yaml k.cl
    equal "$(grep -A 1 '^limits' lib/kiln.yaml | tail -n 1)" '- {code_size: 1048576, spills: 5}'
}

test_a_manifest_that_gains_a_variant_keeps_its_limits() {
    fake_sample
    printf '    limits: {kernel: probe, code_size: 1K}\nlimits: {spills: 0}\n' >>lib/kiln.yaml
    kiln build -q lib -o a.kiln 2>err
    expect 0 kiln record -o lib -- "$BUILD/tests/ask" a.kiln probe -DX
    kiln build -q lib -o b.kiln 2>err
    expect 1 kiln diff a.kiln b.kiln
    has out 'variant added: probe.cl [-DX]'
    lacks out limits
}

test_a_limit_for_a_family_holds_on_a_device_of_it() {
    export FAKE_PLATFORM='NVIDIA CUDA' FAKE_CAPABILITY=90
    use_fake_driver
    for target in here nvidia:sm_90; do
        limits '[{target: "nvidia:sm_9*", registers: 1}, {target: "nvidia:sm_8*", code_size: 1}]'
        expect 0 kiln build lib -o a.kiln --target $target
        equal "$(grep -o 'does not tell.*' err)" 'does not tell registers'
    done
}

test_a_bundle_holds_what_limits_mean_and_nothing_if_there_are_none() {
    limits '' '[]'
    kiln build -q lib -o none.kiln --source-only
    kiln build -q lib/uses.cl -o plain.kiln --source-only
    cmp none.kiln plain.kiln
    lacks none.kiln LIMT
    limits '{local_memory: 48K, spills: 0}'
    kiln build -q lib -o a.kiln --source-only
    limits '' '[{spills: 0}, {local_memory: 49152}]'
    kiln build -q lib -o b.kiln --source-only
    cmp a.kiln b.kiln
}

test_stored_limits_are_read_as_they_were_written() {
    mkdir lib
    cp "$GOLDEN/v2-limits.yaml" lib/kiln.yaml
    echo 'kernel void k(void) {}' >lib/k.cl
    kiln build -q lib -o a.kiln --source-only
    expect 0 kiln diff "$GOLDEN/v2-limits.kiln" a.kiln
    kiln extract "$GOLDEN/v2-limits.kiln" -o again
    has again/kiln.yaml "{kernel: k, target: 'nvidia:*', registers: 168}"
    has again/kiln.yaml '{kernel: k, spills: any}'
    has again/kiln.yaml 'local_memory: 49152'
}

test_a_mistake_in_a_limit_is_named_with_its_place() {
    use_fake_driver
    while IFS='|' read -r library program message; do
        limits "$library" "$program"
        expect 1 kiln build lib -o a.kiln
        has err "lib/kiln.yaml:$message"
    done <<'END'
{regsiters: 1}||1:10: unknown key "regsiters" (did you mean "registers"?)
{simd_width: 8}||1:10: unknown key "simd_width" (a limit takes code_size, registers,
{registers: 1K}||1:21: `registers` takes a whole number, such as 0 or 128, or `any`, not "1K"
{spills: -1}||1:18: `spills` takes a whole number
{spills: }||1:18: `spills` takes a whole number
{code_size: 1.5M}||1:21: `code_size` takes a whole number of bytes, such as 512 or 48K
{code_size: 9999999999999M}||1:21: 9999999999999M is too large for `code_size`
{code_size: [1]}||1:21: `code_size` must be plain text, not a list
128||1:9: a limit must be a map
{kernel: tiled, spills: 0}||1:18: a limit for a kernel goes in the `limits` of that kernel's program
{target: nvida, spills: 0}||1:18: unknown kind of target "nvida" (did you mean "nvidia"?)
|{target: [], spills: 0}|4:20: `target` is empty
|{kernel: tiled}|4:11: this limit has no figure
|{kernel: tield, spills: 0}|4:35: a limit names the kernel "tield", which no variant has (did you mean "tiled"?)
END
    expect 1 kiln check lib
    has err 'a limit names the kernel "tield"'
    limits '' '{kernel: only_there, target: nvidia, spills: 0}'
    expect 0 kiln build lib -o a.kiln
}

test_a_limit_that_cannot_be_checked_is_said_once() {
    fake_sample
    echo 'limits: {registers: 64, spills: 0, code_size: any}' >>lib/kiln.yaml
    expect 0 kiln build -q -w lib -o a.kiln
    equal "$(wc -l <err)" 1
    has err 'is not checked for kernel "probe" and 2 more: the driver does not tell registers or spills'
    lacks steps build
    sed -i 's/{registers/{target: nvidia, registers/' lib/kiln.yaml
    expect 0 kiln build -q -Werror lib -o a.kiln
    equal "$(cat err)" ''
}

test_a_binary_that_is_past_its_limit_is_not_compiled_again() {
    echo 'kernel void k(global int *o) { local int t[N]; t[*o] = 1; barrier(CLK_LOCAL_MEM_FENCE); *o = t[1]; }' >k.cl
    echo '{programs: [{source: k.cl, matrix: {N: [256, 257]}}], limits: [{local_memory: 1K}, {target: [amd, intel], local_memory: 0}]}' >kiln.yaml
    for built in 2 0; do
        expect 1 kiln build . -o a.kiln --json
        equal "$(jq -c '[.built, .written, .errors[].options]' out)" "[$built,false,\"-DN=257\"]"
        has err '`local_memory` is 1028 bytes'
    done
    expect 1 kiln build . -o a.kiln --keep-going --json
    equal "$(jq -c '[.built, .reused, .written]' out)" '[0,2,true]'
    sed -i s/1K/2K/ kiln.yaml
    expect 0 kiln build . -o a.kiln --json
    equal "$(jq -c '[.built, .reused]' out)" '[0,2]'
}

test_spills_on_intel_are_a_warning_and_can_be_limited() {
    command -v ocloc >/dev/null || skip 'ocloc is not installed'
    spills_and_limits intel:tgllp
}

test_spills_on_nvidia_are_a_warning_and_can_be_limited() {
    use_drivers nvidia
    kiln devices >/dev/null || skip 'there is no NVIDIA GPU'
    spills_and_limits here
}
