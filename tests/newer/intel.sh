# shellcheck shell=bash
# Named targets with a current ocloc, held against Intel's driver of the same release.
# packages: intel-opencl-icd intel-ocloc binutils
# shellcheck source=tests/families.sh
source "$ROOT/tests/families.sh"
# shellcheck source=tests/spills.sh
source "$ROOT/tests/spills.sh"

set_up() {
    [[ $(intel_release) == 26.* ]] || skip "it needs Intel's release 26"
}

# The macros of the extensions that the driver's library names, but for those that Kiln doubts.
macros() {
    grep -aoE 'cl_(khr|intel|ext)_[a-z0-9_]+' "$(<"$VENDORS/intel.icd")" | sort -u |
        grep -vE '^cl_khr_(gl_|pci_bus_info)|^cl_intel_(va_api|sharing_format)'
    printf '__opencl_c_%s\n' 3d_image_writes atomic_order_{acq_rel,seq_cst} atomic_scope_{device,all_devices} \
        device_enqueue fp64 generic_address_space images int64 pipes program_scope_global_variables \
        read_write_images subgroups work_group_collective_functions
    echo __IMAGE_SUPPORT__
}

# is_the_drivers_own PRODUCT BINARY. Nothing is launched: as some products, the driver would wait for ever.
is_the_drivers_own() {
    rm -f exact
    on_intel "$1" '' kiln explain a.kiln k -cl-std=CL3.0 &&
        on_intel "$1" '' "$BUILD/tests/client" source=k.cl options=-cl-std=CL3.0 build save=exact &&
        grep -qa ' cl_khr_fp16 ' exact && cmp <(intel_code "$2") <(intel_code exact)
}

# The table holds the names of the macros that each side defines.
test_each_ip_version_gets_the_drivers_own_code() {
    set_up
    local name count=0
    {
        echo 'constant char defined[] = ""'
        macros | sed 's/.*/#ifdef &\n" &"\n#endif/'
        cat <<'END'
;
__attribute__((reqd_work_group_size(8, 2, 1))) kernel void k(global int *o, int n, constant float *c)
{
    local int shared[16];
    volatile int own[256];
    for (int i = 0; i < n; i++) own[o[i]] = i / n + defined[i];
    shared[get_local_id(0)] = own[n];
    barrier(CLK_LOCAL_MEM_FENCE);
    *o = shared[n] / c[1];
}
END
    } >k.cl
    echo 'programs: [{source: k.cl, variants: [-cl-std=CL3.0]}]' >kiln.yaml
    kiln build -q . -o a.kiln --target 'intel:*'
    "$BUILD/tests/binaries" a.kiln . >binaries
    while read -r file name _; do
        lacks "$file" .spv
        is_the_drivers_own "${name#intel:}" "$file" >log 2>&1 || echo "$name: $(<log)" >>failures
        count=$((count + 1))
    done <binaries
    [[ ! -e failures ]] || fail "$(<failures)"
    equal $count "$(kiln targets 'intel:*' | awk '{ print $2 }' | sort -u | wc -l)"
    shown "$count IP versions load ocloc's binary, which is the driver's own code"
}

test_programs_of_the_library_load_and_are_the_drivers_own_code() {
    set_up
    few_kernels lib
    LIBRARY=$WORK/lib INTEL_GPUS='tgllp:9a49 dg2:56a0 mtl:7d45 lnl-m:64a0' \
        expect 0 "$ROOT/tests/targets" "$BUILD" bundles intel
    shown "$(grep 'byte for byte' out)"
    for product in dg2 lnl-m; do
        expect 0 kiln show bundles/$product.kiln transpose -DT=short --target intel:$product --json
        jq -e '.targets[0] | .code_size > 0 and .simd_width >= 8 and .registers >= 64' out
        has out 'send'
    done
}

# The driver has this extension only where it finds OpenGL's libraries, and ocloc never.
test_a_macro_that_depends_on_the_machine_is_left_out() {
    set_up
    printf '#ifdef cl_khr_gl_sharing\n#endif\nkernel void k(void) {}\n' >k.cl
    expect 0 kiln build k.cl -o a.kiln --target intel:dg2
    has err 'left out: it uses cl_khr_gl_sharing'
    printf 'kernel void k(void)\n{\n    oops;\n}\n' >'a b.cl'
    expect 1 kiln build 'a b.cl' -o b.kiln --target intel:dg2
    has err 'a b.cl:3:5: error'
}

# This compiler counts spills in bytes. A register has 32 of them on the first GPU, and 64 on Xe2.
test_spills_are_counted_in_registers_and_can_be_limited() {
    set_up
    spills_and_limits intel:dg2
    kiln build -q lib -o a.kiln --target intel:lnl-m
    equal "$(kiln show a.kiln --json | jq -c '[.targets[].kernels[] | select(.spills) |
        .spilled_bytes / .spilled_registers]')" '[32,64]'
}
