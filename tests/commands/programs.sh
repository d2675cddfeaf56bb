# shellcheck shell=bash
# How long the programs of kiln_build_program() live, and what libkiln keeps of them.

test_released_programs_leave_nothing_that_grows_or_misleads() {
    use_fake_driver
    expect 0 "$BUILD/tests/churn" 4000
    read -r growth reused mistaken <out
    equal "$mistaken" 0
    ((reused > 0)) || skip 'the allocator used no address twice'
    ((growth < 40000)) || fail "2000 programs left $growth bytes"
}
