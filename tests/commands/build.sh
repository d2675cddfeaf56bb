# shellcheck shell=bash
# `kiln build`, and a separate program on what it makes.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"

# shapes.kiln, whose kernel answers with the shape of its launch, and the program that asks.
build_shapes() {
    cat >shapes.cl <<'END'
kernel void answer(global int *out)
{
    if (get_global_id(0) == get_global_offset(0))
        out[0] = get_global_size(0) + get_global_offset(0);
}
kernel void staged(global int *out, local int *room)
{
    room[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = room[0];
}
END
    cat >kiln.yaml <<'END'
programs:
  - source: shapes.cl
    launches:
      - {kernel: answer, global: [64], local: [8]}
      - {kernel: answer, global: [1200]}
      - {kernel: answer, global: [70000], local: [10], offset: [5]}
      - {kernel: staged, global: [16, 16], local: [4, 2]}
END
    expect 0 kiln build . -o shapes.kiln "$@"
    shapes=(kiln run shapes.kiln -- "$BUILD/tests/client" source=shapes.cl build)
}

# `gemm`: the example, linked through pkg-config with an installed libkiln.so.
link_example() {
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'this build has a sanitizer'
    use_drivers whole-pocl
    unoptimised_pocl
    mkdir build && cp -a "$BUILD"/{bin,examples,lib,libdir,obj} build
    make -s -C "$ROOT" BUILD="$WORK/build" PREFIX="$WORK/usr" MANDIR= install
    read -ra flags <<<"$(PKG_CONFIG_PATH=usr/lib/pkgconfig pkg-config --cflags --libs kiln)"
    cc "$ROOT/runtime/examples/gemm.c" "${flags[@]}" -lm "-Wl,-rpath,$WORK/usr/lib" -o gemm
    mkdir lib && cp -r "$ROOT"/kernels/{gemm.cl,include} lib
    echo 'programs: [{source: gemm.cl, matrix: {T: float, TILE: 16},
          launches: [{kernel: gemm, global: [32, 32], local: [16, 16]}]}]' >lib/kiln.yaml
}

test_a_separate_program_runs_with_no_compiler_and_from_source_on_another_target() {
    link_example
    kiln build -q lib -o a.kiln
    for size in 128 77; do
        expect 0 without_compiler ./gemm a.kiln $size
        has out "gemm came from a binary"
        has out "$((size * size)) of $((size * size)) results are right"
    done

    [[ $(uname -m) == x86_64 ]] || skip 'the second target is an x86 one'
    POCL_KERNELLIB_NAME=sse2 kiln build -q lib -o sse2.kiln
    expect 0 ./gemm sse2.kiln
    has out "gemm came from source"
    has out "16384 of 16384 results are right"
    expect 1 without_compiler ./gemm sse2.kiln
    expect 1 kiln explain sse2.kiln gemm -DT=float -DTILE=16
    has out 'device name is "'
    POCL_KERNELLIB_NAME=sse2 expect 0 kiln explain sse2.kiln gemm -DT=float -DTILE=16
}

test_declared_and_undeclared_launches_need_no_linker() {
    build_shapes
    expect 0 without_compiler "${shapes[@]}" run=64,8 run=1200 run=70000,10,5 run=63,7 run=999 run=80000,4,1
    equal "$(paste -sd ' ' out)" '64 1200 70005 63 999 80001'
    kiln list shapes.kiln --json | jq '.programs[0].variants[0].entries[0]' >entry
    equal "$(jq -r .state entry)" finished
    equal "$(jq -c '[.launches[] | select(.local) | .global] | sort' entry)" '[[16,16],[64],[1200],[70000]]'
}

# With its bitcode PoCL compiles, and so fails with no linker, for just the shapes that are not baked.
test_keep_ir_bakes_the_declared_launches_and_compiles_the_others() {
    build_shapes --keep-ir
    expect 0 without_compiler "${shapes[@]}" run=64,8 run=1200 run=70000,10,5
    equal "$(paste -sd ' ' out)" '64 1200 70005'
    [[ $(without_compiler "${shapes[@]}" run=63,7 || true) != 63 ]] || fail 'it compiled nothing'
    fresh_driver_cache
    equal "$("${shapes[@]}" run=63,7)" 63
    kiln list shapes.kiln >out
    has out specialised
}

test_one_bundle_serves_pocl_and_rusticl() {
    use_drivers pocl rusticl
    sample
    expect 0 kiln build lib -o a.kiln
    has out '2 targets: 6 built'
    expect 0 kiln verify a.kiln
    has out '6 of 6 binaries loaded'
    for driver in pocl rusticl; do
        use_drivers $driver
        fresh_driver_cache
        KILN_STRICT=1 all_hit a.kiln
    done
}

test_files_and_folders_need_no_manifest() {
    use_fake_driver
    sample
    rm lib/kiln.yaml
    kiln build -q lib/sum.cl -o one.kiln -I lib/include -D BASE=100 --options '-DN=5'
    equal "$(ask one.kiln sum '')" '115 bundle none'
    mkdir lib/sub && mv lib/probe.cl lib/sub
    kiln build -q lib -o all.kiln -Ilib/include -DBASE=1 -DN=2
    equal "$(ask all.kiln sum '' sub/probe.cl:probe '' | paste -sd,)" '13 bundle none,17 bundle none'
}

# names_the_line: a mistake in a header, met by one variant.
names_the_line() {
    sample
    printf '#if N == 2\nint broken(void) { return nope; }\n#endif\n' >>lib/include/step.h
    echo precious >a.kiln
    expect 1 kiln build lib -o a.kiln
    has err "sum.cl [-DN=2] on $(kiln devices --json | jq -r '.devices[0].device_name')"
    has err 'include/step.h:6:'
    lacks err 'error: sum.cl [-DN=1]'
    equal "$(cat a.kiln)" precious
}

test_a_compile_error_names_file_line_variant_and_device() {
    names_the_line
    expect 1 kiln build lib -o a.kiln --keep-going --json
    equal "$(jq -c '[.written, .built, .reused, .failed, .errors[0].options]' out)" '[true,0,2,1,"-DN=2"]'
    equal "$(ask a.kiln sum -DN=1)" '111 bundle none'
}

test_so_it_does_on_a_driver_that_ignores_line_markers() {
    library=(/usr/lib/oclgrind/liboclgrind-rt-icd*.so)
    [[ -e ${library[0]} ]] || skip 'Oclgrind is not installed'
    use_drivers
    echo "${library[0]}" >"$OCL_ICD_VENDORS/oclgrind.icd"
    names_the_line
}

test_a_crash_or_a_hang_costs_one_job() {
    use_fake_driver
    sample
    FAKE_FAULTS=build:crash:N=1,build:hang:N=2 expect 1 kiln build lib -o a.kiln -j1 --timeout 1 -k
    has err 'sum.cl [-DN=1] on Fake GPU (Fake): the driver crashed'
    has err 'sum.cl [-DN=2] on Fake GPU (Fake): the driver gave no answer in 1 s'
    equal "$(ask a.kiln probe '')" '17 bundle none'
}

test_variants_are_skipped_or_optional_as_declared() {
    use_fake_driver
    sample
    cat >lib/kiln.yaml <<'END'
include: include
programs:
  - source: sum.cl
    options: -DBASE=0
    variants: [-DN=1, {options: -DN=2, requires: cl_made_up}, {options: -DN=3, optional: true}]
END
    FAKE_FAULTS=build:fail:N=3 expect 0 kiln build lib -o a.kiln
    has out 'skipped sum.cl [-DN=2] on Fake GPU, which lacks cl_made_up'
    has out '1 built, 1 skipped, 1 left out'
    has err 'warning: sum.cl [-DN=3]'
    echo '    kernels: [sun]' >>lib/kiln.yaml
    expect 1 kiln build lib -o a.kiln
    has err "it has no kernel \"sun\", which \`kernels\` lists (did you mean \"sum\"?)"
}

test_no_device_says_what_to_install() {
    use_drivers
    sample
    expect 1 kiln build lib -o a.kiln
    has err pocl-opencl-icd
    expect 1 kiln devices
    kiln build -q lib -o a.kiln --source-only
    use_fake_driver
    equal "$(ask a.kiln sum -DN=1)" '111 source not-built'
    expect 1 kiln build lib -o a.kiln --device Mali
    has err 'Fake GPU'
}

test_an_input_is_never_the_output() {
    sample
    expect 1 kiln build lib -o lib/sum.cl --source-only
    cmp lib/sum.cl "$ROOT/tests/sample/sum.cl"
}

test_a_signal_leaves_no_worker_and_no_file() {
    use_fake_driver
    sample
    mkdir made
    for signal in INT TERM; do
        : >steps
        FAKE_LOG=$WORK/steps FAKE_FAULTS=build:hang env --default-signal=INT \
            kiln build lib -o made/a.kiln -j2 &
        command=$!
        until (($(grep -c ^build steps) == 2)); do sleep 0.02; done
        workers=$(pgrep -P $command)
        kill -$signal $command
        status=0 && wait $command || status=$?
        equal $status $((128 + $(kill -l $signal)))
        for worker in $workers; do
            [[ ! -e /proc/$worker ]] || fail "worker $worker is left"
        done
        equal "$(find made "$TMPDIR" -mindepth 1)" ''
    done
}

test_progress_is_a_bar_only_on_a_terminal() {
    use_fake_driver
    sample
    TERM=xterm script -qec 'kiln build lib -o a.kiln' /dev/null >terminal
    has terminal '[########################] 3/3'
    expect 0 kiln build lib -o b.kiln
    has err '[3/3] '
    lacks err $'\r'
    has out '2 programs, 3 variants, 1 target: 3 built'
    expect 0 kiln build lib -o c.kiln --quiet
    equal "$(cat out err)" ''
}

# The fake driver under NVIDIA's name has no cubin to give, so its own binary must be kept.
test_a_binary_that_cannot_be_finished_is_packed_plain() {
    export FAKE_PLATFORM='NVIDIA CUDA'
    use_fake_driver
    sample
    expect 0 kiln build lib -o a.kiln
    has err 'kept as PTX'
    all_hit a.kiln
}

test_nvidia_binaries_are_cubins_with_ptx_beside_them() {
    use_drivers nvidia
    kiln devices >/dev/null || skip 'there is no NVIDIA GPU'
    sample
    # A function that is not inlined must not turn up as a kernel.
    echo '__attribute__((noinline)) long third(long x) { return x / 3; }
          kernel void other(global long *out) { out[0] = third(out[1]) / out[2]; }' >>lib/sum.cl
    expect 0 kiln build lib -o a.kiln --json
    equal "$(jq .finished out)" 3
    KILN_STRICT=1 all_hit a.kiln
    kiln extract a.kiln --binary sum --options -DN=1 -o cubin
    kiln extract a.kiln --binary sum --options -DN=1 --spare -o ptx
    equal "$(head -c 4 cubin)" $'\x7fELF'
    has ptx .entry
    names_the_line
}
