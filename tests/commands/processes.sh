# shellcheck shell=bash
# Loaders that come and go, and fork(). TEST_LOADER may name another loader's libOpenCL.so.1.
# shellcheck source=tests/unmodified.sh
source "$ROOT/tests/unmodified.sh"

LOADERS=$BUILD/tests/loaders FORKS=$BUILD/tests/forks LAYER=$BUILD/lib/libkiln-layer.so

# Two copies of the loader, which the dynamic linker takes for different libraries.
two_loaders() {
    export FAKE_PLATFORM=fake
    prebuilt_client
    local system
    system=$(ldd "$CLIENT" | awk '/libOpenCL/ { print $3 }')
    cp "${TEST_LOADER:-$system}" one.so
    cp "$system" two.so
}

test_a_loader_that_was_only_probed_goes_and_starts_afresh() {
    ASAN_OPTIONS+=:detect_leaks=0 # ocl-icd frees nothing when it is unloaded
    two_loaders
    mkdir none
    local steps=(open=./one.so probe close loaded
        env=OCL_ICD_VENDORS=none open=./one.so probe close
        "env=OCL_ICD_VENDORS=$OCL_ICD_VENDORS" open=./one.so build=4)
    served 1 0 "$LOADERS" "${steps[@]}"
    printed fake gone none 5
    expect 0 kiln record -o again -- "$LOADERS" "${steps[@]}"
    printed fake gone none 5
    has again/kiln.yaml -DN=4
}

test_a_loader_is_closed_after_a_build_was_stored() {
    two_loaders
    export KILN_CACHE_DIR=$WORK/cache
    served 2 1 "$LOADERS" open=./one.so build=4 build=6 close open=./one.so \
        build=4 close
    printed 5 7 5
}

test_either_of_two_loaders_may_be_closed_first() {
    two_loaders
    local first
    for first in 0 1; do
        served 1 0 "$LOADERS" open=./one.so probe open=./two.so probe use=$first close \
            use=$((1 - first)) build=4
        served 3 0 "$LOADERS" open=./two.so build=4 open=./one.so build=4 use=$first close \
            use=$((1 - first)) build=4
        printed 5 5 5
    done
}

test_each_loader_keeps_its_own_platforms() {
    two_loaders
    mkdir real && cp "$VENDORS/pocl.icd" real
    served 1 0 "$LOADERS" open=./one.so probe env=OCL_ICD_VENDORS=real \
        open=./two.so probe use=0 probe build=4
    printed fake 'Portable Computing Language' fake 5
}

test_builds_while_the_process_ends() {
    two_loaders
    export KILN_CACHE_DIR=$WORK/cache
    served 1 1 "$LOADERS" open=./one.so build=4 late=6
    printed 5 7
}

# forked MODE FORKS [VARIABLE=VALUE]...: TEST_FORKS asks for a longer run.
forked() {
    [[ -z ${TEST_SANITIZER:-} ]] || skip "a child may hang on the lock of the sanitizer's allocator"
    prebuilt_client
    expect 0 env KILN_BUNDLE=app.kiln "${@:3}" "$FORKS" "$1" "${TEST_FORKS:-$2}"
}

first_child_stored() {
    grep -rqa -- -DN=1000 cache || fail "the child did not store its build"
}

test_a_child_uses_and_closes_a_runtime_that_threads_were_in() {
    export FAKE_PLATFORM='Portable Computing Language' # for its preloading threads
    forked runtime 2 KILN_CACHE_DIR=cache FAKE_FAULTS=load:slow:N=4
    first_child_stored
}

test_a_child_is_served() {
    forked plain 20 OPENCL_LAYERS="$LAYER"
}

test_a_child_stores_while_its_parent_is_storing() {
    forked plain 1 OPENCL_LAYERS="$LAYER" KILN_CACHE_DIR=cache FAKE_FAULTS=export:slow:N=0
    first_child_stored
}

test_a_programs_own_fork_handler_may_wait_for_its_threads() {
    forked guarded 10 OPENCL_LAYERS="$LAYER"
}

test_a_child_is_recorded() {
    : >journal
    forked plain 20 OPENCL_LAYERS="$BUILD/lib/libkiln-record.so" KILN_RECORD_JOURNAL="$WORK/journal"
    has journal -DN=1019
}
