# shellcheck shell=bash
# SPIR-V, on the fake driver, or on the real one whose .icd file TEST_IL_DRIVER names.
# shellcheck source=tests/unmodified.sh
source "$ROOT/tests/unmodified.sh"

# Its kernel `answer` writes the constant with id 3, which is 7 unless it is set.
MODULE=$ROOT/tests/fuzz/seeds/spirv/answer.spv

use_il_driver() {
    use_fake_driver
    export FAKE_IL=1
    [[ -z ${TEST_IL_DRIVER:-} ]] || cp "$TEST_IL_DRIVER" "$OCL_ICD_VENDORS/fake.icd"
    cp "$MODULE" a.spv
}

# shellcheck disable=SC2054 # the commas are the client's
test_modules_are_recorded_and_told_apart_by_their_constants() {
    use_il_driver
    local runs=(il=a.spv build run il=a.spv constant=3,1 constant=3,9 build run)
    prebuild "$CLIENT" "${runs[@]}"
    equal "$(echo kernels/*.spv)" kernels/answer.spv
    cmp a.spv kernels/answer.spv
    expect 0 without_compiler kiln run --strict app.kiln -- "$CLIENT" "${runs[@]}"
    printed 7 9
    served 2 0 "$CLIENT" khr "${runs[@]}"
    printed 7 9
    served 1 2 "$CLIENT" il=a.spv constant=3,1 build run khr il=a.spv constant=3,8 build run \
        il=a.spv build run
    printed 1 8 7
}

test_with_no_layers_a_constant_may_have_been_set_unseen() {
    use_il_driver
    prebuild "$CLIENT" il=a.spv build il=a.spv constant=3,9 build
    served 1 1 env -u OPENCL_LAYERS "$CLIENT" il=a.spv build run il=a.spv constant=3,9 build run
    printed 7 9
    has err "constants may have been set unseen"
}

test_a_manifest_names_a_module_and_libkiln_falls_back_to_it() {
    use_il_driver
    echo 'programs: [{source: a.spv, constants: {3: {int: 12}}}]' >kiln.yaml
    expect 0 kiln build kiln.yaml -o a.kiln
    expect 0 without_compiler "$BUILD/tests/ask" a.kiln answer ''
    has out "12 bundle none"
    expect 0 kiln build kiln.yaml --source-only -o source.kiln
    expect 0 "$BUILD/tests/ask" source.kiln answer ''
    has out "12 source"
}

test_a_device_without_il_is_skipped() {
    use_fake_driver
    cp "$MODULE" a.spv
    expect 0 kiln build a.spv -o a.kiln
    expect 0 kiln list a.kiln --json
    has out "SPIR-V"
    has out skipped
}

test_a_damaged_module_and_a_wrong_constant_are_named() {
    use_il_driver
    head -c 150 "$MODULE" >short.spv
    expect 1 kiln build short.spv -o a.kiln
    has err "short.spv is not a SPIR-V module"
    cp "${MODULE%/*}/wide-constant.spv" .
    expect 1 kiln build wide-constant.spv -o a.kiln
    has err "is damaged or cut short"
    echo 'kernel void k(void) {}' >text.spv
    expect 1 kiln build text.spv -o a.kiln
    has err "text.spv is not a SPIR-V module"
    echo 'programs: [{source: a.spv, constants: {4: {int: 1}}}]' >kiln.yaml
    expect 1 kiln build kiln.yaml -o a.kiln
    has err "no constant with the id 4"
    echo 'programs: [{source: a.spv, constants: {3: {long: 1}}}]' >kiln.yaml
    expect 1 kiln build kiln.yaml -o a.kiln
    has err "takes 4 bytes, not 8"
}

# Drivers differ in which of the two values they take.
# shellcheck disable=SC2054 # the commas are the client's
test_a_constant_that_is_set_after_the_compile_reaches_the_link() {
    use_il_driver
    export FAKE_LINK=1
    local compiled=("$CLIENT" il=a.spv constant=3,9 compile) late
    late=$("${compiled[@]}" constant=3,5 link run)
    prebuild "${compiled[@]}" link
    served 2 0 "${compiled[@]}" link run
    printed 9
    served 1 1 "${compiled[@]}" constant=3,5 link run
    printed "$late"
    has err "a constant was set between a compile and its link"
}
