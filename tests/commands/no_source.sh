# shellcheck shell=bash
# Bundles from --no-source. Those that are searched for text are built with --level 0.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"
# shellcheck source=tests/unmodified.sh
source "$ROOT/tests/unmodified.sh"
# shellcheck source=tests/foreign.sh
source "$ROOT/tests/foreign.sh"

BITCODE=$'BC\xc0\xde' SPIRV=$'\x03\x02\x23\x07'

# holds FILE BYTES, is_free_of FILE BYTES...
holds() {
    LC_ALL=C grep -qaF -- "$2" "$1" || fail "$1 lacks '$2'"
}

is_free_of() {
    local bytes
    for bytes in "${@:2}"; do
        ! LC_ALL=C grep -qaF -- "$bytes" "$1" || fail "$1 holds '$bytes'"
    done
}

stripped_sample() {
    use_fake_driver
    sample lib
    kiln build -q lib -o a.kiln --no-source 2>warnings
}

test_pocl_keeps_no_text_log_bitcode_or_debug_information_and_hits() {
    echo '#warning secret_warning' >secret.h
    printf '#include "secret.h"\nkernel void probe(global int *out) { int secret_name = 5; out[0] = secret_name; } // secret_comment\n' >a.cl
    kiln build -q -w a.cl --options=-g --keep-ir --level 0 -o whole.kiln
    for text in secret_{warning,name,comment} "$BITCODE"; do holds whole.kiln "$text"; done
    kiln build -q -w a.cl --options=-g --no-source --level 0 -o built.kiln 2>warnings
    kiln merge -q whole.kiln --no-source -o merged.kiln 2>>warnings
    equal "$(cat warnings)" ''
    for bundle in built.kiln merged.kiln; do
        is_free_of $bundle secret_ "$BITCODE"
        equal "$(without_compiler "$BUILD/tests/ask" $bundle probe '')" '5 bundle none'
    done
    equal "$(kiln list merged.kiln --json | jq -r '.programs[].variants[].entries[].state')" finished
}

test_the_layer_serves_links_and_failures_and_hands_back_real_binaries() {
    answer a.cl 5 '// secret_comment'
    answer broken.cl 1 '#error secret_error'
    local steps=(source=a.cl compile link run source=broken.cl build)
    expect 0 kiln record -o kernels -- "$CLIENT" "${steps[@]}"
    kiln build -q kernels -o app.kiln --no-source --level 0
    is_free_of app.kiln secret_ "$BITCODE"
    expect 0 without_compiler kiln run --strict --stats app.kiln -- "$CLIENT" "${steps[@]}"
    has err '3 hits'
    equal "$(head -n 1 out)" 5
    has out 'build failed: -11'
    has out 'left its log out'

    served 1 0 "$CLIENT" source=a.cl compile save=object.bin
    expect 0 "$CLIENT" binary=object.bin input link run
    printed 5
}

test_a_module_is_left_out() {
    use_fake_driver
    export FAKE_IL=1
    cp "$ROOT/tests/fuzz/seeds/spirv/answer.spv" a.spv
    kiln build -q a.spv -o whole.kiln --level 0
    holds whole.kiln "$SPIRV"
    kiln build -q a.spv -o app.kiln --no-source --level 0
    is_free_of app.kiln "$SPIRV"
    served 1 0 "$CLIENT" il=a.spv build run
    printed 7
}

test_gpu_binaries_lose_their_ir_and_keep_their_code() {
    foreign nvidia.kiln 'NVIDIA CUDA' nvidia-g.cubin nvidia.ptx nvidia.log
    foreign intel.kiln Intel intel.zebin
    foreign amd.kiln AMD amd.co
    kiln merge -q {nvidia,intel,amd}.kiln -o whole.kiln
    for text in ld.param 'ptxas info' "$SPIRV" secret_tile; do holds whole.kiln "$text"; done
    expect 0 kiln merge -q whole.kiln --no-source -o a.kiln
    equal "$(cat err)" ''
    is_free_of a.kiln ld.param 'ptxas info' "$SPIRV"
    kiln extract a.kiln --binary tiled --target amd -o stripped.co
    is_free_of stripped.co secret_tile
    local figures='.targets[] | del(.spilled_bytes)'
    equal "$(kiln show a.kiln tiled --json --no-code | jq "$figures")" \
        "$(kiln show whole.kiln tiled --json --no-code | jq "$figures")"

    foreign plain.kiln 'NVIDIA CUDA' nvidia.cubin
    kiln merge -q plain.kiln --no-source -o b.kiln
    kiln extract b.kiln --binary tiled -o same.cubin
    cmp same.cubin "$BINARIES/nvidia.cubin"
}

test_ir_that_must_stay_is_named_and_source_text_is_refused() {
    foreign ptx.kiln 'NVIDIA CUDA' nvidia.ptx
    expect 0 kiln merge ptx.kiln --no-source -o a.kiln
    has err 'despite --no-source, binaries for nvidia.ptx (NVIDIA CUDA) keep PTX'
    stripped_sample
    equal "$(grep -c 'may be IR' warnings)" 1

    kiln extract ptx.kiln -o flattened
    foreign leaky.kiln Other "$WORK/flattened/uses.cl"
    expect 1 kiln merge leaky.kiln --no-source -o b.kiln
    has err 'puts the source text in the binary'
    expect 1 kiln build leaky.kiln --no-source -o b.kiln
    has err 'puts the source text in the binary'
    [[ ! -e b.kiln ]]
}

test_a_miss_says_why_and_that_there_is_no_source() {
    stripped_sample
    all_hit a.kiln
    KILN_LOG=1 expect 1 ask a.kiln sum -DN=3
    cat out err >said
    has said 'built with --no-source'
    has said unknown-variant
    has said 'and there is no source to build'
    lacks said strict
    KILN_LOG=1 KILN_STRICT=1 expect 1 ask a.kiln sum -DN=3
    has err 'refused in strict mode'
    FAKE_VERSION=2 expect 1 ask a.kiln sum -DN=1
    cat out err >said
    has said 'built with --no-source'
    has said 'driver version is "2" here'
    FAKE_VERSION=2 expect 1 kiln explain a.kiln
    has out 'no source to fall back on'

    kiln build -q lib --source-only -o source.kiln
    equal "$(KILN_BUNDLE=a.kiln:source.kiln ask - sum -DN=3)" '113 source unknown-variant'
    equal "$(cd lib && ask ../a.kiln @probe.cl '-DBASE=100 -I include')" "17 $(hit_with_headers)"
}

test_the_kernel_path_needs_all_of_a_program_or_none() {
    stripped_sample
    mkdir path
    equal "$(ASK_KERNEL_PATH=path ask a.kiln sum -DN=1)" '111 bundle none'
    equal "$(ASK_KERNEL_PATH=lib ask a.kiln sum -DN=1 sum -DN=3 | paste -sd,)" \
        '111 bundle none,113 source unknown-variant'
    mkdir path/include && echo '#define STEP 20' >path/include/step.h
    ASK_KERNEL_PATH=path expect 1 ask a.kiln sum -DN=1
    cat out err >said
    has said 'built with --no-source'
}

test_commands_work_on_it_or_say_that_they_need_the_source() {
    stripped_sample
    kiln verify a.kiln
    kiln explain a.kiln
    equal "$(kiln list a.kiln --json | jq .no_source)" true
    kiln extract a.kiln --binary sum --options=-DN=1 -o sum.bin
    for command in 'extract a.kiln -o folder' 'bench a.kiln' 'tune a.kiln -o a.tuning' \
        'build a.kiln -o b.kiln --force' 'build a.kiln -o b.kiln --source-only'; do
        read -ra words <<<"$command"
        expect 1 kiln "${words[@]}"
        has err 'built with --no-source'
    done
    expect 2 kiln build lib -o b.kiln --no-source --keep-ir
    expect 2 kiln build lib -o b.kiln --no-source --source-only
    [[ ! -e b.kiln && ! -e folder ]]

    kiln build -q a.kiln -o b.kiln
    cmp a.kiln b.kiln
    FAKE_VERSION=2 expect 1 kiln build a.kiln -o a.kiln
    has err 'nothing can be compiled from it'
    cmp a.kiln b.kiln
}

built_and_reused() {
    kiln build lib -o a.kiln --json "$@" 2>warnings | jq -c '[.built, .reused]'
}

test_a_stripped_entry_is_reused_only_as_one() {
    stripped_sample
    cp a.kiln first.kiln
    equal "$(built_and_reused --no-source)" '[0,3]'
    equal "$(built_and_reused)" '[3,0]'
    equal "$(ask a.kiln sum -DN=3)" '113 source unknown-variant'
    equal "$(built_and_reused --no-source)" '[0,3]'
    cmp a.kiln first.kiln
}

test_other_targets_are_kept_and_stripped() {
    use_fake_driver
    foreign a.kiln 'NVIDIA CUDA' nvidia.cubin nvidia.ptx nvidia.log
    cp "$BINARIES/uses.cl" .
    kiln build -q uses.cl -o a.kiln --no-source --level 0
    is_free_of a.kiln secret_tile ld.param 'ptxas info'
    expect 0 kiln show a.kiln spills --target nvidia --no-code
}

test_merging_never_adds_or_loses_source_unasked() {
    stripped_sample
    FAKE_VERSION=2 kiln build -q lib -o whole.kiln --level 0
    expect 1 kiln merge a.kiln whole.kiln -o both.kiln
    has err 'give --no-source'
    kiln merge -q a.kiln whole.kiln -o both.kiln --no-source --level 0
    is_free_of both.kiln 'out[0]'
    all_hit both.kiln
    FAKE_VERSION=2 all_hit both.kiln
    kiln merge -q a.kiln both.kiln -o again.kiln --level 0
    cmp both.kiln again.kiln

    cp whole.kiln before.kiln
    expect 2 kiln merge whole.kiln -o whole.kiln --no-source
    expect 1 kiln build whole.kiln -o whole.kiln --no-source
    has err 'write to another file'
    cmp whole.kiln before.kiln
}

test_the_golden_one_still_hits() {
    use_fake_driver
    cp "$(readable v1-no-source.kiln)" a.kiln
    all_hit a.kiln
    kiln verify a.kiln
    expect 1 ask a.kiln sum -DN=3
    cat out err >said
    has said 'built with --no-source'
}
