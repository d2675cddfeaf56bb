# shellcheck shell=bash
# The ways in which other OpenCL caches have failed their users.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"

test_a_lazy_driver_has_its_complete_binary_packed() {
    export FAKE_LAZY=1
    fake_sample
    all_hit a.kiln
    lacks steps compile
    ask a.kiln sum -DN=3
    has steps compile
}

test_a_new_driver_version_is_a_miss_that_names_it() {
    fake_sample
    export FAKE_VERSION=1.1
    KILN_LOG=1 expect 0 ask a.kiln sum -DN=1
    equal "$(cat out)" '111 source other-target'
    has err 'driver version is "1.1" here and "1.0" in the bundle'
    lacks steps create
    expect 1 kiln explain a.kiln
    has out 'driver version'

    kiln build -q a.kiln -o a.kiln
    all_hit a.kiln
}

test_a_rejected_binary_falls_back_to_source() {
    fake_sample
    for fault in create:fail load:fail kernel:fail load:wrong; do
        export FAKE_FAULTS=$fault:N=1
        equal "$(answers a.kiln)" '111 source rejected,112 bundle none,17 bundle none'
        KILN_STRICT=1 expect 1 ask a.kiln sum -DN=1
        has err 'the driver refused the binary'
        expect 1 kiln verify a.kiln
        has err 'sum.cl [-DN=1]'
    done
    export FAKE_FAULTS=kernel:fail
    on_core || equal "$(ask a.kiln @lib/probe.cl '-DBASE=100 -I lib/include')" '17 source rejected'
    lacks steps leak
}

test_a_nested_header_edited_in_place_gives_new_results() {
    sample
    kiln build -q lib -o a.kiln
    equal "$(ask a.kiln @lib/probe.cl '-DBASE=100 -I lib/include')" '17 bundle none'
    header=lib/include/step.h
    cp -p $header before
    sed s/10/20/ before >$header
    touch -r before $header
    equal "$(stat -c '%s %y' $header)" "$(stat -c '%s %y' before)"

    equal "$(ask a.kiln @lib/probe.cl '-DBASE=100 -I lib/include')" '27 source unknown-variant'
    kiln build -q lib -o a.kiln
    equal "$(answers a.kiln)" '121 bundle none,122 bundle none,27 bundle none'
}

test_a_failed_build_leaves_the_old_bundle_and_the_next_one_works() {
    fake_sample
    cp a.kiln old.kiln
    sed -i s/10/20/ lib/include/step.h
    for fault in build:fail build:crash build:hang; do
        FAKE_FAULTS=$fault:N=2 expect 1 kiln build lib -o a.kiln --timeout "$([[ $fault == *hang ]] && echo 2 || echo 0)"
        has err 'sum.cl [-DN=2]'
        cmp a.kiln old.kiln
    done
    FAKE_FAULTS=build:fail:N=2 expect 1 kiln build lib -o a.kiln --keep-going
    equal "$(answers a.kiln)" '121 bundle none,122 source not-built,27 bundle none'
    kiln build -q lib -o a.kiln
    equal "$(answers a.kiln)" '121 bundle none,122 bundle none,27 bundle none'
}

# left_out FAULT WORDS: a build with this fault packs every binary but one, and says why.
left_out() {
    FAKE_FAULTS=$1:N=2 kiln build lib -o a.kiln --force --keep-going 2>err || true
    has err 'sum.cl [-DN=2]'
    has err "$2"
    equal "$(FAKE_FAULTS=$1:N=2 answers a.kiln)" '111 bundle none,112 source not-built,17 bundle none'
}

test_a_binary_that_crashes_its_own_driver_is_left_out() {
    fake_sample
    for step in create load kernel; do
        left_out $step:crash warning
    done
}

test_an_empty_binary_is_left_out() {
    fake_sample
    left_out export:wrong binary
}

test_kernels_are_compared_with_the_source_builds() {
    fake_sample
    left_out kernel:wrong argument
    left_out load:wrong kernel
}

test_paths_may_hold_spaces_and_any_letters() {
    folder="$WORK/Jörg 测试/my kernels"
    sample "$folder"
    mv "$folder/include" "$folder/my héaders"
    sed -i 's/\[include\]/[my héaders]/' "$folder/kiln.yaml"
    TMPDIR=$folder kiln build -q "$folder" -o "$folder/my bündle.kiln"
    all_hit "$folder/my bündle.kiln"
    KILN_CACHE_DIR="$folder/my cache" expect 0 ask "$folder/my bündle.kiln" sum -DN=3
    equal "$(cat out)" '113 source unknown-variant'
    kiln verify "$folder/my cache"/*.kiln
}

test_a_device_name_is_never_a_file_name() {
    export FAKE_DEVICES='X (DRM 2.46 / 4.8)' FAKE_PLATFORM=../.. KILN_CACHE_DIR=$WORK/cache
    fake_sample
    all_hit a.kiln
    equal "$(ask a.kiln sum -DN=3)" '113 source unknown-variant'
    kiln cache finish
    equal "$(ask a.kiln sum -DN=3)" '113 cache none'
    expect 0 kiln list a.kiln
    has out "$FAKE_DEVICES"
}

test_each_device_of_a_context_gets_its_own_binary() {
    export FAKE_DEVICES=A,A,B FAKE_LOG=$WORK/built
    fake_sample
    equal "$(grep -c '^build A' built) $(grep -c '^build B' built)" '3 3'
    equal "$("$BUILD/tests/each" a.kiln sum -DN=2 | paste -sd,)" 'A: 112 1,A: 112 1,B: 112 1'
    lacks steps build

    FAKE_DEVICES=A kiln build -q lib -o one.kiln
    equal "$("$BUILD/tests/each" one.kiln sum -DN=2 | paste -sd,)" 'A: 112 1,A: 112 1,B: 112 0'
    lacks steps leak
}

test_a_bom_and_crlf_build_the_same_bundle() {
    fake_sample
    find lib -type f -exec sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' {} +
    kiln build -q lib -o b.kiln
    cmp a.kiln b.kiln
    use_drivers pocl
    equal "$(ask b.kiln sum -DN=1)" '111 source other-target'
}

test_a_new_process_hits_every_entry_and_each_miss_has_a_reason() {
    fake_sample
    export KILN_LOG=1 KILN_CACHE_DIR=$WORK/cache
    cp a.kiln old.kiln
    for _ in 1 2; do
        all_hit a.kiln 2>err
        equal "$(grep -c '^kiln: hit' err)" 3
    done
    kiln build -q lib -o a.kiln
    cmp a.kiln old.kiln
    lacks steps build
    [[ -z $(find cache -type f ! -name '.kiln-counts-*') ]] || fail 'hits left a file in the cache'

    printf '#define STEP 1\nkernel void probe(global int *out) { out[0] = STEP; } ' >text.cl
    expect 0 ask a.kiln sum -DN=3 @text.cl -DDAY=__DATE__
    has err 'unknown-variant (no bundle has this source with these options'
    has err "unkeyable ($(on_core && echo 'only libkiln can cache a source with ' || echo 'the option -DDAY=')__DATE__"
}
