# shellcheck shell=bash
# Named targets, on a small library. tests/targets does the same for all of kernels/, and for AMD.
source "$ROOT/tests/sample.sh"
source "$ROOT/tests/families.sh"

use_fake_gpu() {
    use_fake_driver
    export FAKE_PLATFORM='NVIDIA CUDA' FAKE_CAPABILITY=90 FAKE_VERSION=580.1
    sample lib
}

need_ocloc() {
    command -v ocloc >/dev/null || skip 'ocloc is not installed'
    # shellcheck disable=SC2031 # it is set here, in this shell
    [[ ${INTEL_RELEASE:=$(intel_release)} == 22.43.* ]] ||
        skip "these tests are for Intel's release 22.43, and tests/newer/intel.sh for later ones"
}

need_intel_driver() {
    need_ocloc
    [[ -z ${TEST_SANITIZER:-} ]] || skip "Intel's driver loads its parts in a way that sanitizers refuse"
    export INTEL_ICD=$VENDORS/intel.icd
}

target_names() {
    kiln list "$1" --json | jq -r '[.targets[].device_name] | sort | join(" ")'
}

test_a_cpu_level_runs_on_another_makers_older_cpu() {
    [[ $(uname -m) == x86_64 && -z ${TEST_SANITIZER:-} ]] || skip 'it needs a plain build for x86-64'
    command -v qemu-x86_64 >/dev/null || skip 'qemu-user is not installed'
    # With no local size, the one that is baked here is not the one that 7 cores pick.
    echo 'kernel void sum(global int *o) { if (!get_global_id(0)) o[0] = 110 + N; }' >sum.cl
    cat >kiln.yaml <<'END'
targets: pocl:sse41
programs:
  - source: sum.cl
    variants: [-DN=1]
    launches: [{kernel: sum, global: [1]}, {kernel: sum, global: [5040]}]
END
    kiln build -q . -o a.kiln
    equal "$(target_names a.kiln)" pocl:sse41
    equal "$(on_old_cpu 7 "$BUILD/tests/ask" a.kiln sum -DN=1)" '111 bundle none'

    POCL_KERNELLIB_NAME=sse41 POCL_MAX_PTHREAD_COUNT=7 expect 0 without_compiler \
        kiln run --strict a.kiln -- "$BUILD/tests/client" "source=sum.cl" options=-DN=1 build
    POCL_KERNELLIB_NAME=ssse3 expect 1 kiln explain a.kiln
    has out 'for pocl:sse41, '
    has out 'architecture is "core2" here and "penryn" in the bundle'
}

test_an_intel_family_loads_on_its_device_ids_only() {
    need_intel_driver
    sample lib
    cat >>lib/kiln.yaml <<'END'
  - source: half.cl
    variants: [{requires: cl_khr_fp16}, {options: -DD, requires: cl_khr_fp64},
               {options: -DS, requires: cl_khr_subgroups}]
  - source: doubtful.cl
  - source: raw.cl
END
    echo '__attribute__((reqd_work_group_size(8, 2, 1))) kernel void h(global half *a, int b) { a[9 % b] = 1; }' >lib/half.cl
    printf '#ifdef cl_khr_subgroups\n#endif\nkernel void d(global int *o) {}\n' >lib/doubtful.cl
    echo '/* R"===( kernel void r(int a) {} )===" */ kernel void r(void) {}' >lib/raw.cl
    expect 0 kiln build lib -o a.kiln --target intel:tgllp
    has out 'skipped half.cl [-DD] on intel:tgllp, which lacks cl_khr_fp64'
    # This ocloc has that extension, and the driver does not.
    has err 'doubtful.cl on intel:tgllp (Intel): left out: it uses cl_khr_subgroups'
    has err 'half.cl [-DS] on intel:tgllp (Intel): left out: it uses cl_khr_subgroups'
    has err 'raw.cl on intel:tgllp (Intel): left out: it uses R"===('

    for id in 9a49 9a60; do
        KILN_STRICT=1 expect 0 on_intel tgllp "$id" ask a.kiln sum -DN=1 sum -DN=2 probe ''
        equal "$(grep -c 'bundle none' out)" 3
    done
    expect 0 on_intel tgllp 9a60 kiln verify a.kiln
    has out '4 of 4 binaries loaded here'
    expect 1 on_intel tgllp 9a49 kiln explain a.kiln d
    has out 'it uses cl_khr_subgroups'
    expect 0 on_intel tgllp 9a49 ask a.kiln d ''
    has out 'source not-built'
    expect 1 on_intel rkl 4c8a kiln explain a.kiln
    has out 'for intel:tgllp, architecture is "12.1.0" here and "12.0.0" in the bundle'

    # With IR in it, a load would prove nothing: the driver would compile that.
    kiln extract a.kiln --binary h -o family.bin
    lacks family.bin SPIRV
    on_intel tgllp 9a60 kiln build -q lib/half.cl -o exact.kiln
    kiln extract exact.kiln --binary h -o exact.bin
    has exact.bin SPIRV
    cmp <(intel_code family.bin) <(intel_code exact.bin)
}

# Later releases of ocloc make a zebin by default.
test_both_of_intels_formats_give_their_kernels_and_figures() {
    need_ocloc
    mkdir bin
    # shellcheck disable=SC2016 # the script expands it
    printf '#!/bin/sh\n[ "$2" != -file ] || set -- "$@" --format zebin\nexec %q "$@"\n' "$(command -v ocloc)" >bin/ocloc
    chmod +x bin/ocloc
    cat >k.cl <<'END'
__attribute__((reqd_work_group_size(8, 2, 1))) kernel void k(global int *o, int n, float x)
{
    local int shared[16];
    volatile int own[65536];
    for (int i = 0; i < n; i++) own[o[i]] = i;
    shared[get_local_id(0)] = own[n];
    barrier(CLK_LOCAL_MEM_FENCE);
    *o = shared[n] + x;
}
END
    kiln build -q k.cl -o tokens.kiln --target intel:tgllp --level 0
    PATH=$WORK/bin:$PATH kiln build -q k.cl -o zebin.kiln --target intel:tgllp --level 0
    lacks tokens.kiln .ze_info
    has zebin.kiln .ze_info
    for format in tokens zebin; do
        equal "$("$BUILD/tests/binaries" "$format.kiln" . | cut -d' ' -f2-)" 'intel:tgllp k'
        has "$format.kiln" 'reqd_work_group_size(8,2,1)'
        equal "$(kiln show "$format.kiln" k --target intel:tgllp --no-code --json |
            jq -c '.targets[0] | [.simd_width, .registers, .local_memory, .private_memory]')" '[16,128,64,262144]'
    done
}

test_an_intel_family_ships_with_no_source() {
    need_intel_driver
    echo 'kernel void probe(global int *o) { int secret_name = 4; *o = secret_name; }' >probe.cl
    kiln build -q probe.cl -o a.kiln --target intel:tgllp --no-source --level 0
    lacks a.kiln secret_name
    expect 0 on_intel tgllp 9a49 ask a.kiln probe ''
    has out 'bundle none'
    expect 1 on_intel rkl 4c8a ask a.kiln probe ''
    has err 'for intel:tgllp, architecture is "12.1.0" here'
}

test_ocloc_errors_name_the_users_line() {
    need_ocloc
    printf 'kernel void k(void)\n{\n    oops;\n}\n' >'a b.cl'
    expect 1 kiln build 'a b.cl' -o a.kiln --target intel:tgllp
    has err 'a b.cl:3:5: error'
    lacks err 'Command was'
    [[ ! -e a.kiln ]]
}

test_a_family_hits_and_says_why_not() {
    use_fake_gpu
    kiln build -q lib -o a.kiln --target nvidia:sm_90 2>/dev/null
    all_hit a.kiln
    expect 0 kiln explain a.kiln sum -DN=1
    has out 'binary for its family, which loads'
    expect 0 kiln verify a.kiln
    has out '3 of 3 binaries loaded'
    FAKE_VERSION=580.2 expect 0 kiln explain a.kiln

    FAKE_VERSION=590.1 expect 1 kiln explain a.kiln
    has out 'for nvidia:sm_90, driver version is "590" here and "580" in the bundle'
    FAKE_EXTENSIONS=cl_khr_fp64 expect 1 kiln explain a.kiln
    has out 'extensions differ here: +cl_khr_fp64'
    FAKE_CAPABILITY=89 expect 1 kiln explain a.kiln --json
    equal "$(jq -c '.devices[0].differences' out)" '[{"field":"architecture","here":"sm_89","bundle":"sm_90"}]'
    FAKE_CAPABILITY=0 expect 1 kiln explain a.kiln
    has out 'architecture is "unknown, as the driver gives no compute capability" here'
    equal "$(FAKE_CAPABILITY=89 ask a.kiln probe '')" '17 source other-target'
    equal "$(ask a.kiln sum -DN=3)" '113 source unknown-variant'
    # The fake driver refuses the binary of a device with another name.
    equal "$(FAKE_DEVICES=Other ask a.kiln probe '')" '17 source rejected'
}

test_an_exact_target_wins_and_a_family_is_its_fallback() {
    use_fake_gpu
    # Only the log tells the two apart: the driver of one name refuses the other's binary.
    FAKE_DEVICES=Other kiln build -q lib -o family.kiln --target 'nvidia:*' 2>/dev/null
    kiln build -q lib -o exact.kiln 2>/dev/null
    equal "$(target_names exact.kiln)" 'Fake GPU'
    equal "$(FAKE_LOG=$WORK/steps KILN_BUNDLE=family.kiln:exact.kiln ask - probe '')" '17 bundle none'
    equal "$(grep -c '^create' steps)" 1

    kiln build -q lib -o both.kiln --target here --target nvidia:sm_90 2>/dev/null
    equal "$(target_names both.kiln)" 'Fake GPU nvidia:sm_90'
    : >steps
    equal "$(FAKE_LOG=$WORK/steps FAKE_FAULTS=create:fail ask both.kiln probe '')" '17 source rejected'
    equal "$(grep -c '^create' steps)" 2
}

test_reuse_shards_and_merge_work_as_for_any_target() {
    use_fake_gpu
    echo "targets: ['nv*']" >>lib/kiln.yaml
    kiln build -q lib -o whole.kiln 2>/dev/null
    equal "$(target_names whole.kiln)" nvidia:sm_90
    equal "$(kiln build lib -o whole.kiln --json 2>/dev/null | jq -c '[.built, .reused]')" '[0,3]'
    for shard in 1 2; do kiln build -q lib -o "$shard.kiln" --shard "$shard/2" 2>/dev/null; done
    kiln merge -q 1.kiln 2.kiln -o merged.kiln
    cmp merged.kiln whole.kiln

    # The command line replaces the manifest's list, and what was built before is kept.
    equal "$(kiln build lib -o whole.kiln --device Fake --json 2>/dev/null | jq -c '[.built, .kept]')" '[3,3]'
    kiln build -q lib -o source.kiln --source-only
    equal "$(target_names source.kiln)" ''
}

test_other_commands_take_a_family_by_its_whole_name() {
    use_fake_gpu
    kiln build -q lib -o a.kiln --target nvidia:sm_90 2>/dev/null
    FAKE_CAPABILITY=900 kiln build -q lib -o a.kiln --target nvidia:sm_900 2>/dev/null
    kiln merge -q a.kiln -o b.kiln --drop nvidia:sm_90
    equal "$(target_names b.kiln)" nvidia:sm_900
    kiln merge -q a.kiln -o b.kiln --keep 'nvidia:*'
    equal "$(target_names b.kiln)" 'nvidia:sm_90 nvidia:sm_900'
    expect 0 kiln bench a.kiln --rounds 1 --json
    equal "$(jq '.devices | length' out)" 1
    expect 0 kiln build lib -o c.kiln --target nvidia:sm_90 --driver-code
    has err 'it fits one model of GPU and not a family'
}

test_a_wrong_name_gets_the_nearest_and_a_missing_compiler_its_package() {
    use_fake_gpu
    local kiln=(env PATH=/nonexistent "$BUILD/bin/kiln")
    refused() {
        expect 1 "${kiln[@]}" build lib -o a.kiln --target "$1"
        has err "$2"
        [[ ! -e a.kiln ]]
    }
    refused nvidia:sm_80 'did you mean "nvidia:sm_90"?'
    has err 'only for the architectures of the GPUs here'
    refused nvida:sm_90 'did you mean "nvidia:sm_90"?'
    refused sm_90 'did you mean "nvidia:sm_90"?'
    refused intel 'did you mean "intel:*"?'
    refused : 'a name starts with one of amd: intel: mesa: nvidia: pocl:'
    refused 'intel:*' 'apt install intel-opencl-icd'
    refused amd:gfx1030 'apt install rocm-opencl-icd'
    expect 2 kiln build lib -o a.kiln --target here --source-only

    expect 0 "${kiln[@]}" targets --json
    equal "$(jq -c '[.targets[].name, .missing[].package]' out)" \
        '["nvidia:sm_90","rocm-opencl-icd","intel-opencl-icd","mesa-drm-shim","pocl-opencl-icd"]'
    expect 1 "${kiln[@]}" targets 'amd:*'
    has out 'apt install rocm-opencl-icd'
    lacks out intel
}

test_code_for_another_amd_gpu_is_left_out() {
    use_fake_driver
    sample lib
    export FAKE_PLATFORM=AMD FAKE_VERSION='1.0 (HSA,LC)' FAKE_DEVICES=gfx90a,gfx90a:xnack+,gfx11-generic
    equal "$(kiln targets 'amd:*' --json | jq -c '[.targets[].name]')" '["amd:gfx90a"]'
    equal "$(kiln targets 'amd:*:*' --json | jq -c '[.targets[].name]')" '["amd:gfx90a:xnack+"]'
    echo '#if __IMAGE_SUPPORT__'$'\n#endif' >>lib/probe.cl
    expect 1 kiln build lib -o a.kiln --target amd:gfx11-generic
    has err 'no generic target'
    expect 0 kiln build lib -o a.kiln --target amd:gfx90a
    has err 'the binary is no code object for gfx90a'
    has err 'probe.cl on amd:gfx90a (AMD): left out: it uses __IMAGE_SUPPORT__'

    printf '%s\n' '#define GLUE(a, b) __##a##_##b##__' '#define HAS(a) GLUE(a, VERSION)' 'kernel void k(void) {}' >glued.cl
    expect 0 kiln build glued.cl -DWHAT=OPENCL -o b.kiln --target amd:gfx90a
    has err 'it uses words that ## can join into __OPENCL_VERSION__'
    expect 0 kiln build glued.cl -DWHAT=OTHER -o b.kiln --target amd:gfx90a
    lacks err 'it uses'
}

test_the_golden_family_still_hits() {
    use_fake_gpu
    all_hit "$(readable v1-family.kiln)"
    expect 0 kiln verify "$ROOT/tests/golden/v1-family.kiln"
    kiln build -q "$ROOT/tests/golden/v1-targets.yaml" -o a.kiln 2>/dev/null
    equal "$(target_names a.kiln)" 'Fake GPU nvidia:sm_90'
}
