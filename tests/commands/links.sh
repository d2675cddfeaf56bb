# shellcheck shell=bash
# Programs that compile and link in separate steps, and builds that are meant to fail, on PoCL.
# shellcheck source=tests/unmodified.sh
source "$ROOT/tests/unmodified.sh"

parts() {
    answer main.cl 'scale(N) + OFFSET' '#include "sub/parts.h"'
    printf 'int scale(int);\n#define OFFSET 1\n' >parts.h
    echo 'int scale(int x) { return 10 * x; }' >ten.cl
    echo 'int scale(int x) { return 20 * x; }' >twenty.cl
    start=("$CLIENT" source=parts.h header=sub/parts.h options=-DN=4 source=main.cl compile)
}

test_objects_libraries_and_embedded_headers_are_served() {
    parts
    local both=("${start[@]}" source=ten.cl compile link run drop
        source=twenty.cl compile link=-create-library drop drop input link run)
    prebuild "${both[@]}"
    equal "$(echo kernels/*.cl | wc -w)" 3
    expect 0 without_compiler kiln run --stats app.kiln -- "${both[@]}"
    printed 41 81
    has err "6 hits"

    cp kernels/kiln.yaml before.yaml
    expect 0 kiln record -o kernels -- "${both[@]}"
    cmp before.yaml kernels/kiln.yaml

    # Its objects hit, and are compiled after all: as they were then, whatever the files say now.
    echo 'int scale(int x) { return 30 * x; }' >thirty.cl
    served 1 2 "${start[@]}" 'spawn=echo >main.cl' source=thirty.cl compile link run
    printed 121

    parts
    sed -i 's/OFFSET 1/OFFSET 2/' parts.h
    served 1 2 "${start[@]}" source=ten.cl compile link run
    printed 42
    expect 1 kiln run --strict app.kiln -- "${start[@]:0:6}" source=ten.cl compile drop link
    has out "build failed: -15, status -2: kiln: no usable binary"
}

test_a_link_is_told_apart_by_its_options_and_its_inputs() {
    answer a.cl 5
    prebuild "$CLIENT" source=a.cl compile link run
    served 1 1 "$CLIENT" source=a.cl compile link=-cl-denorms-are-zero run
    served 0 1 "$CLIENT" source=a.cl build run
    expect 1 kiln run --strict app.kiln -- "$CLIENT" source=a.cl compile link=-cl-no-signed-zeros
    has out "link failed: -17"

    # An object's binary is the driver's own kind, and links with no Kiln.
    served 1 0 "$CLIENT" source=a.cl compile save=object.bin
    expect 0 "$CLIENT" binary=object.bin input link run
    printed 5
}

test_a_manifest_declares_a_link_and_libkiln_serves_it() {
    mkdir lib
    echo 'int scale(int); kernel void probe(global int *out) { out[0] = scale(N); }' >lib/main.cl
    echo 'int scale(int x) { return FACTOR * x; }' >lib/scale.cl
    cat >lib/kiln.yaml <<END
programs:
  - name: app
    link:
      - main.cl
      - link: [{source: scale.cl, options: -DFACTOR=3}]
    variants: [-DN=2]
END
    expect 0 kiln build lib -o a.kiln
    expect 0 without_compiler "$BUILD/tests/ask" a.kiln probe -DN=2
    has out "6 bundle none"
    expect 0 "$BUILD/tests/ask" a.kiln probe -DN=5
    has out "15 source unknown-variant"

    expect 0 kiln extract a.kiln -o again
    expect 0 kiln build again -o a.kiln --json
    equal "$(jq -c '[.built, .reused]' out)" '[0,4]'
}

test_a_compile_error_comes_from_the_compile_and_strict_mode_repeats_it() {
    answer broken.cl 1 '#error no such feature'
    local probes=("$CLIENT" source=broken.cl compile source=broken.cl build regardless
        options=-no-such-option build)
    prebuild "${probes[@]}"
    has kernels/kiln.yaml "may_fail: true"
    expect 0 without_compiler kiln run --strict --stats app.kiln -- "${probes[@]}"
    has err "3 hits"
    equal "$(grep -o 'build failed: -[0-9]*' out | paste -sd ' ')" \
        "build failed: -15 build failed: -11 build failed: -43"
    equal "$(grep -c 'no such feature' out)" 2
}

# PoCL gives no program for a failed link, and so no log.
test_a_failed_link_is_repeated_with_its_log() {
    use_fake_driver
    export FAKE_LINK=1
    answer a.cl 5
    local probe=("$CLIENT" source=a.cl compile link=-cl-no-signed-zeros)
    FAKE_FAULTS=build:fail:signed-zeros prebuild "${probe[@]}"
    expect 0 kiln run --strict app.kiln -- "${probe[@]}"
    has out "build failed: -17, status -2: error: told to fail"
}

test_a_failure_that_may_pass_is_never_stored() {
    use_fake_driver
    answer a.cl 5
    FAKE_FAULTS=build:fail expect 0 kiln record -o kernels -- "$CLIENT" source=a.cl build
    expect 0 kiln build kernels -o app.kiln
    served 1 0 "$CLIENT" source=a.cl build run
    printed 5

    local cause
    for cause in 'No space left on device' 'libclc: No such file or directory' \
        "'opencl-c.h' file not found"; do
        answer short.cl 1 "#error $cause"
        prebuild "$CLIENT" source=short.cl build
        served 0 1 "$CLIENT" source=short.cl build
    done
}

# Kiln takes the branch for dead, so the header is not in the key.
test_a_failure_at_a_line_of_kilns_own_is_never_stored() {
    answer a.cl N $'#ifdef FLT_MAX\n#import "n.h"\n#endif'
    echo '#error not yet' >n.h
    prebuild "$CLIENT" source=a.cl options=-I. build
    echo '#define N 5' >n.h
    served 0 1 "$CLIENT" source=a.cl options=-I. build run
    printed 5
}

# Intel's GPU driver fails a launch with a remainder once such a link has been loaded as a binary.
test_a_link_whose_binary_would_refuse_non_uniform_groups_misses() {
    use_fake_driver
    export FAKE_LINK=1
    answer a.cl 5
    local links=("$CLIENT" source=a.cl compile link drop
        source=a.cl 'options=-cl-std=CL2.0 -cl-uniform-work-group-size' compile link drop
        source=a.cl options=-cl-std=CL2.0 build compile link run)
    export FAKE_PLATFORM='Intel(R) OpenCL'
    prebuild "${links[@]}"
    served 7 0 "${links[@]}"
    export FAKE_PLATFORM='Intel(R) OpenCL HD Graphics'
    prebuild "${links[@]}"
    served 6 1 "${links[@]}"
    printed 5
    has err "refuses non-uniform work-groups"
}

# The driver's program would keep its kernels, where a failed build leaves none.
test_a_stored_failure_does_not_hide_an_earlier_build() {
    answer a.cl N
    prebuild "$CLIENT" source=a.cl 'options=-DN=)' build
    served 1 0 "$CLIENT" source=a.cl 'options=-DN=)' build
    expect 3 kiln run --stats app.kiln -- "$CLIENT" source=a.cl options=-DN=1 build \
        'options=-DN=)' build regardless run
    has err "the driver has built this program before"
    has out "clCreateKernel failed"
}

test_objects_for_one_device_catch_up_with_another() {
    parts
    export POCL_DEVICES="basic pthread"
    local whole=(source=ten.cl compile link run)
    expect 0 kiln record -o kernels -- "${start[@]}" "${whole[@]}"
    expect 0 kiln build kernels -o app.kiln
    served 3 0 "${start[@]}" "${whole[@]}"
    printed 41 41
    served 3 0 "$CLIENT" devices=1 "${start[@]:1}" "${whole[@]}"
    printed 41
    served 2 2 "$CLIENT" devices=0 "${start[@]:1}" drop devices=1 options=-DN=5 compile \
        options=-DN=4 "${whole[@]}"
    printed 51
}
