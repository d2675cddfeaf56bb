# shellcheck shell=bash
# A program's option string means with Kiln what it means to the driver alone.

# TEST_SCALE=100 makes a long run.
agrees_with_the_driver() {
    ulimit -c 0
    MESA_SHADER_CACHE_DISABLE=true expect 0 "$BUILD/tests/split_options" $(($1 * ${TEST_SCALE:-1}))
    has out "$(($1 * ${TEST_SCALE:-1})) compared, 0 wrong"
}

test_pocl_reads_options_and_their_normal_form_alike() {
    agrees_with_the_driver 8
}

test_rusticl_reads_options_and_their_normal_form_alike() {
    use_drivers rusticl
    agrees_with_the_driver 8
}
