# shellcheck shell=bash
# A variable that changes a driver's code is in the target's key, for that driver alone.
# shellcheck source=tests/fleet.sh
source "$ROOT/tests/fleet.sh"

# The rows of the manual's table, each as "PLATFORM|VARIABLE VARIABLE...".
documented() {
    # shellcheck disable=SC2016 # the backticks are Markdown's
    sed -n '/^## Variables/,/^## /s/^| `\([^`]*\)` |[^|]*| /\1|/p' "$ROOT/docs/internals/drivers.md" |
        sed -E 's/`, `/ /g; s/`( \|)?//g; s/\*/Anything/g'
}

test_each_variable_in_the_manual_is_a_miss_that_names_it() {
    use_fake_driver
    make_library
    local platform names name count=0
    while IFS='|' read -r platform names; do
        export FAKE_PLATFORM=$platform
        kiln build -q lib -o a.kiln --prune
        serves a.kiln
        for name in $names; do
            expect 1 env "$name=1" kiln explain a.kiln
            has out "$name=1"
            count=$((count + 1))
        done
    done < <(documented)
    ((count >= 30)) || fail "only $count variables were tried"
}

test_a_bundle_serves_only_the_value_that_it_was_built_with() {
    use_fake_driver
    make_library
    export FAKE_PLATFORM=AMD
    GPU_ENABLE_WAVE32_MODE=1 kiln build -q lib -o a.kiln
    GPU_ENABLE_WAVE32_MODE=1 serves a.kiln
    GPU_ENABLE_WAVE32_MODE=1 InjectApiBuildOptions=-DX serves a.kiln
    GPU_ENABLE_WAVE32_MODE=0 misses a.kiln other-target
    misses a.kiln other-target
}

# outcomes BUNDLE STEP...: whether each build of a.cl under the layer hit, or why it did not.
outcomes() {
    KILN_LOG=1 kiln run "$1" -- "$BUILD/tests/client" "${@:2}" 2>&1 |
        sed -En 's/^kiln: hit .*/hit/p; s/^kiln: miss [^:]*: ([a-z-]*).*/\1/p' | xargs
}

test_a_variable_counts_as_of_when_the_driver_reads_it() {
    use_fake_driver
    echo 'kernel void answer(global int *out) { out[0] = 4; }' >a.cl
    local platform name wanted build=(source=a.cl build)
    while IFS='|' read -r platform name wanted; do
        export FAKE_PLATFORM=$platform
        kiln build -q a.cl -o a.kiln --prune
        env "$name=1" kiln build -q a.cl -o a.kiln
        equal "$(outcomes a.kiln "${build[@]}" "set=$name=1" "${build[@]}" "set=$name=2" "${build[@]}" \
            "set=$name" "${build[@]}")" "$wanted"
    done <<'END'
Oclgrind|OCLGRIND_BUILD_OPTIONS|hit hit other-target hit
Portable Computing Language|POCL_IGNORE_CL_STD|hit hit unkeyable unkeyable
Intel|IGC_DisableRecompilation|hit unkeyable unkeyable hit
END
}

test_libkiln_sees_a_variable_that_is_set_after_it_opens() {
    printf 'kernel void k(global int *o) {\n#ifdef LATE\n*o = N + LATE;\n#else\n*o = N;\n#endif\n}' >k.cl
    kiln build -q k.cl --options=-DN=1 -o a.kiln
    export KILN_CACHE_DIR=$WORK/cache
    equal "$(ask a.kiln k -DN=1)" '1 bundle none'
    equal "$(ask a.kiln +POCL_EXTRA_BUILD_FLAGS -DLATE=30 k -DN=1)" '31 source other-target'
    equal "$(kiln cache --json | jq -r '.entries[].target.environment[]')" POCL_EXTRA_BUILD_FLAGS=-DLATE=30
}

test_a_folder_in_a_variable_that_is_set_late_is_searched() {
    use_fake_driver
    export FAKE_PLATFORM=Oclgrind KILN_CACHE_DIR=$WORK/cache
    mkdir given late
    echo '#define N 1' >given/n.h && echo '#define N 2' >late/n.h
    printf '#include <n.h>\nkernel void probe(global int *out) { out[0] = N; }' >a.cl
    equal "$(ask '' +OCLGRIND_BUILD_OPTIONS "-I$WORK/late" @a.cl -Igiven | cut -d' ' -f3)" unkeyable
}

test_ocloc_is_keyed_by_its_compilers_variables() {
    command -v ocloc >/dev/null || skip 'ocloc is not installed'
    echo 'kernel void k(global int *o) { *o = 1; }' >k.cl
    IGC_EnableScalarizerDebugLog=0 kiln build -q k.cl --target intel:skl -o a.kiln
    equal "$(kiln list a.kiln --json | jq -r '.targets[].environment[]')" IGC_EnableScalarizerDebugLog=0

    # Its target is a family, which any compiler of that version serves, but another builds again.
    export IGC_EnableScalarizerDebugLog=0
    equal "$(kiln build k.cl --target intel:skl -o a.kiln --json | jq .reused)" 1
    mkdir other && echo 'never opened' >other/libigdfcl.so.2
    equal "$(LD_LIBRARY_PATH=$WORK/other kiln build k.cl --target intel:skl -o a.kiln --json | jq .reused)" 0
}

test_a_program_that_intels_driver_names_builds_from_source() {
    [[ -z ${TEST_SANITIZER:-} ]] || skip "the search crosses the gaps that a sanitizer puts between the fake driver's texts"
    use_fake_driver
    make_library
    export FAKE_PLATFORM=Renamed FAKE_DEVICE_VERSION='OpenCL 1.2 NEO '
    kiln build -q lib -o a.kiln
    IGC_Anything=1 misses a.kiln other-target
    cp "$BUILD/tests/ask" FAKE_COMPILER && cp "$BUILD/tests/ask" FAKE_COMPILE # the driver has one of these texts
    equal "$(./FAKE_COMPILER a.kiln sum -DN=1) / $(./FAKE_COMPILE a.kiln sum -DN=1)" \
        '11 source unkeyable / 11 bundle none'
}
