# shellcheck shell=bash
# tests/compare, on the drivers that are quick. tests/drivers runs all of it on every driver.

compare() {
    PATH=$BUILD/tests:$PATH "$ROOT/tests/compare" "$@"
}

test_every_way_agrees_on_the_fake_driver() {
    use_fake_driver
    compare plain memory no-options arguments clones queries mistakes failures lifetimes results launches
}

# Its binaries lose the most.
test_the_layer_and_libkiln_on_clover() {
    use_drivers mesa
    LP_CL=1 COMPARE_WAYS="hit library" compare plain arguments
}

test_objects_links_and_stored_failures_on_clover() {
    use_drivers mesa
    LP_CL=1 COMPARE_WAYS=hit compare objects links warning-as-error
}

# It takes a built program as the linker's input, and crashes on one that is not built.
test_a_served_program_is_linked_on_oclgrind() {
    local drivers=(/usr/lib/oclgrind/liboclgrind-rt-icd*.so)
    [[ -e ${drivers[0]} ]] || skip "Oclgrind is not installed"
    use_drivers
    echo "${drivers[0]}" >"$OCL_ICD_VENDORS/oclgrind.icd"
    COMPARE_WAYS=hit compare separate-steps mistakes
    has hit "linking what was built: 0"
}
