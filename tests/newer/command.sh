# shellcheck shell=bash
# The command beside a Rusticl that compiles libclc as it starts: Mesa 25.0 and later.
# packages: mesa-opencl-icd

# cpu_time WHAT COMMAND...: shows its processor time, and prints it in milliseconds.
cpu_time() {
    local TIMEFORMAT='%3U %3S' user system
    read -r user system < <({ time expect 0 "${@:2}"; } 2>&1)
    shown "$1: $((10#${user/./} + 10#${system/./})) ms"
    echo $((10#${user/./} + 10#${system/./}))
}

test_libclc_is_compiled_once() {
    use_drivers pocl rusticl
    echo 'kernel void k(global int *o) { o[0] = 1; }' >k.cl
    start=$(cpu_time 'the first listing' kiln devices)
    kept=$(stat -c %i "$XDG_CACHE_HOME/kiln/driver-start")
    (($(cpu_time 'a listing' kiln devices) < start / 2))
    kiln build -q k.cl -o a.kiln
    (($(cpu_time 'nothing to do' kiln build k.cl -o a.kiln) < start / 2))
    has out '2 reused'
    (($(cpu_time 'one Rusticl kernel' kiln build k.cl -o b.kiln --device llvmpipe) < start))
    equal "$(stat -c %i "$XDG_CACHE_HOME/kiln/driver-start")" "$kept"

    # With nothing kept, a build for PoCL does not start Rusticl, and one for it gives the same bytes.
    fresh_driver_cache
    cpu_time 'one PoCL kernel' kiln build k.cl -o c.kiln --device Portable
    [[ ! -e $XDG_CACHE_HOME/kiln/driver-start ]]
    kiln build -q k.cl -o d.kiln --device llvmpipe
    cmp b.kiln d.kiln
}

test_errors_name_the_users_file_and_line() {
    use_drivers rusticl
    printf '\n\n\n#define WRONG nowhere\n' >'a b.h'
    for name in k.cl input.cl; do
        printf '#include "a b.h"\nkernel void k(global int *o) { *o = WRONG; }\n' >$name
        expect 1 kiln build $name -o a.kiln
        has err "$name:2:37: error"
        has err 'a b.h:4:15: note'
    done
}

test_warnings_are_shown_although_the_log_of_a_success_is_empty() {
    use_drivers rusticl
    printf '\n#warning careful\n' >h.h
    printf '\n\n#include "h.h"\nkernel void k(global int *o) { *o = 1; }\n' >k.cl
    expect 0 kiln build k.cl -o a.kiln
    has err 'In file included from k.cl:3:'
    has err 'h.h:2:2: warning: careful'
    expect 1 kiln build k.cl -o a.kiln -Werror
}

test_a_program_cannot_tell_a_hit_from_a_miss() {
    use_drivers rusticl
    PATH+=:$BUILD/tests
    expect 0 "$ROOT/tests/compare"
    shown "$(<out)"
}
