# shellcheck shell=bash
# Named targets with a current ROCm. Its driver's package conflicts with Mesa's.
# packages: libamd-comgr3 libhsa-runtime64-1 libnuma1 llvm
# unpacked: rocm-opencl-icd
# shellcheck source=tests/families.sh
source "$ROOT/tests/families.sh"
# shellcheck source=tests/spills.sh
source "$ROOT/tests/spills.sh"

set_up() {
    local driver=(/opt/rocm-opencl-icd/usr/lib/*/libamdocl64.so)
    [[ -e ${driver[0]} ]] || skip 'this Debian has no ROCm'
    # shellcheck disable=SC2031 # the harness has set it in this shell
    echo "${driver[0]}" >"$OCL_ICD_VENDORS/amd.icd"
}

# The driver lists generic targets, which abort, and GPUs that its compiler has dropped.
test_every_target_that_is_offered_builds() {
    set_up
    echo 'kernel void k(global float *o) { *o = sin(o[1]); }' >k.cl
    expect 0 kiln build k.cl -o a.kiln --target 'amd:*' --json
    equal "$(jq .built out)" "$(kiln targets 'amd:*' | wc -l)"
    shown "$(jq .built out) targets"
    expect 1 kiln build k.cl -o b.kiln --target amd:gfx11-generic
    has err 'no generic target'
}

test_programs_of_the_library_have_their_target_and_kernels() {
    set_up
    few_kernels lib
    LIBRARY=$WORK/lib AMD_GPUS='gfx90a gfx942 gfx1030 gfx1100 gfx1201' \
        expect 0 "$ROOT/tests/targets" "$BUILD" bundles amd
    shown "$(grep 'code objects' out)"
    expect 0 kiln show bundles/amd.kiln transpose -DT=short --target amd:gfx1201 --json
    jq -e '.targets[0] | .code_size > 0 and .simd_width == 32 and .registers > 0' out
    has out s_endpgm
    printf 'kernel void k(void)\n{\n    oops;\n}\n' >'a b.cl'
    expect 1 kiln build 'a b.cl' -o b.kiln --target amd:gfx1201
    has err 'a b.cl:3:5: error'
}

test_spills_are_a_warning_and_can_be_limited() {
    set_up
    spills_and_limits amd:gfx1030
}
