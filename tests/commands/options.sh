# shellcheck shell=bash
# A program's option string means with Kiln what it means to the driver alone.
# shellcheck source=tests/unmodified.sh
source "$ROOT/tests/unmodified.sh"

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

test_a_string_that_the_driver_may_split_otherwise_misses() {
    prebuilt_client
    served 1 0 "$CLIENT" source=a.cl $'options= -D N=4 -I"a b"' build run
    served 1 0 "$CLIENT" source=a.cl $'options=-DN=4\n' build run
    served 0 1 "$CLIENT" source=a.cl $'options=-DN=4\t-Iinclude' build run
    served 0 1 "$CLIENT" source=a.cl 'options=-I"" -DN=4' build run
    expect 0 kiln record -o kernels -- "$CLIENT" source=a.cl "options=-DN=4 -I'a'" build
    has err "drivers disagree on the folder in -I'a'"
}

# PoCL 3 never looks in a quoted folder, and later ones do.
test_a_quoted_folder_gives_the_header_that_the_driver_takes() {
    mkdir first second
    echo '#define V 1' >first/v.h
    echo '#define V 2' >second/v.h
    answer a.cl 'V + N' '#include "v.h"'
    client=("$CLIENT" source=a.cl $'options=-I"first" -Isecond\t-DN=10' build run)
    prebuild "${client[@]}"
    alone=$("${client[@]}")
    served 1 0 "${client[@]}"
    printed "$alone"
}
