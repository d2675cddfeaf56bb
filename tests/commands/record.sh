# shellcheck shell=bash disable=SC2016 # inner shells expand what is in single quotes
# `kiln record`: the folder that it writes.
# shellcheck source=tests/unmodified.sh
source "$ROOT/tests/unmodified.sh"

record() {
    expect 0 kiln record -o kernels -- "$CLIENT" "$@"
}

count() {
    grep -c -- "$1" kernels/kiln.yaml
}

test_writes_a_readable_library_that_stands_alone() {
    use_fake_driver
    mkdir include
    echo '#define BASE 40' >include/base.h
    answer a.cl '40 + N' '#include "base.h"'
    record source=a.cl "options=-D N=2  -I $WORK/include" build run=8,4 run=8,4 run=16,0,2
    printed 42 42 42
    has err "recorded 1 new variant and 2 new launches"
    diff - kernels/kiln.yaml <<'END'
programs:
- source: answer.cl
  variants:
  - options: -DN=2
    build: 4db5da4c
    applications: [client]
    optional: true
    launches:
    - kernel: answer
      global: [8]
      local: [4]
      args: [{zeros: 4}]
    - kernel: answer
      global: [16]
      offset: [2]
      args: [{zeros: 4}]
END
    has kernels/answer.cl "#define BASE 40"
    lacks kernels/answer.cl "$WORK"
    mv include hidden
    FAKE_DEVICES=Other expect 0 kiln build kernels -o app.kiln
    FAKE_DEVICES=Other served 1 0 "$CLIENT" source=a.cl "options=-DN=2 -Ihidden" build run
    printed 42
}

test_each_route_records_the_same() {
    prebuilt_client
    for unused in OPENCL_LAYERS LD_PRELOAD; do
        expect 0 kiln record -o "$unused" -- env -u "$unused" "${client[@]}"
        diff -r kernels "$unused"
    done
}

test_adds_to_a_folder_without_duplicates() {
    prebuilt_client
    cp -r kernels first
    record "${client[@]:1}" "options= -D N=4" build run
    has err "recorded 0 new variants and 0 new launches"
    diff -r first kernels
    answer b.cl 'N + 2'
    record "${client[@]:1}" run=2 options=-DN=5 build source=b.cl build
    equal "$(echo kernels/*)" "kernels/answer.2.cl kernels/answer.cl kernels/kiln.yaml"
    equal "$(count options:) $(count kernel:)" "3 2"
    cmp first/answer.cl kernels/answer.cl
}

test_keeps_what_a_hand_written_library_has() {
    use_fake_driver
    mkdir -p "kernels/my headers"
    echo '#define BASE 7' >"kernels/my headers/base.h"
    answer kernels/own.cl 'BASE + T + ALL' '#include <base.h>'
    echo 'not listed' >kernels/answer.cl
    printf '%s\r\n' '# mine' 'include: [my headers]' 'options: -DALL=1' 'programs:' \
        '  - {source: own.cl, matrix: {T: [1, 2]}}' >kernels/kiln.yaml
    cp -r kernels before
    answer a.cl 3
    prebuild "$CLIENT" source=a.cl build run
    cmp before/kiln.yaml kernels/kiln.yaml.orig
    cmp before/own.cl kernels/own.cl
    cmp before/answer.cl kernels/answer.cl
    served 2 0 "$CLIENT" source=a.cl build run source=kernels/own.cl \
        'options=-DT=2 -DALL=1 -I"kernels/my headers"' build
}

test_a_folder_that_cannot_take_it_is_refused_before_the_run() {
    mkdir kernels
    echo 'programs: [' >kernels/kiln.yaml
    expect 1 kiln record -o kernels -- touch ran
    has err "kiln.yaml:"
    answer a.cl 1
    echo "programs: [$WORK/a.cl]" >kernels/kiln.yaml
    expect 1 kiln record -o kernels -- touch ran
    has err "uses an absolute path"
    expect 1 kiln record -o a.cl -- touch ran
    expect 2 kiln record -- touch ran
    [[ ! -e ran ]] || fail "the command ran"
}

test_follows_processes_and_threads() {
    use_fake_driver
    answer a.cl N
    expect 0 kiln record -o kernels -- sh -c \
        'for n in 1 2 3 4 5 6 7 8; do "$0" source=a.cl options=-DN=$n build threads=16 & done; wait' \
        "$CLIENT"
    equal "$(count source:) $(count options:) $(count kernel:)" "1 8 8"
}

test_recordings_at_the_same_time_all_count() {
    use_fake_driver
    answer a.cl N
    for n in {1..8}; do
        kiln record -o kernels -- "$CLIENT" source=a.cl "options=-DN=$n" build &
    done
    wait
    equal "$(count source:) $(count options:)" "1 8"
}

test_keeps_what_it_saw_before_a_crash_or_a_signal() {
    use_fake_driver
    ulimit -c 0
    answer a.cl N
    expect 134 kiln record -o kernels -- "$CLIENT" source=a.cl options=-DN=1 build run abort
    kiln record -o kernels -- "$CLIENT" source=a.cl options=-DN=2 build run pause &
    await paused
    kill -TERM $!
    expect 143 wait $!
    expect 6 kiln record -o kernels -- "$CLIENT" source=a.cl options=-DN=3 build run exit=6
    equal "$(count options:) $(count kernel:)" "3 3"
    equal "$(ls -A "$TMPDIR")" ""
}

test_says_what_it_could_not_record() {
    use_fake_driver
    answer a.cl 1
    answer broken.cl 1 '#error no'
    answer dated.cl 1 'constant char day[] = __DATE__;'
    record source=a.cl build save=binary binary=binary build source=broken.cl build \
        source=dated.cl build source=a.cl $'options=-DX=\xe9' build "options=-O3 -I $WORK" build
    has err "loaded binaries instead of source in 1 build"
    has err "left out 3 builds"
    has err "__DATE__ rules out caching"
    has err "1  the options are not UTF-8"
    has err "1  -I follows an option that Kiln does not know"
    equal "$(count options:) $(count may_fail:)" "2 1"
    expect 0 kiln build kernels -o app.kiln

    expect 0 kiln record -o kernels -- sh -c 'sleep 1 &'
    has err "never saw an OpenCL call"
    has err "left processes running"
}

test_hides_the_caches_of_pyopencl_and_opencv() {
    expect 0 kiln record -o kernels -- printenv PYOPENCL_NO_CACHE OPENCV_OPENCL_CACHE_ENABLE
    printed 1 false
}

test_a_variant_that_one_device_cannot_compile_fails_there_alone() {
    prebuilt_client
    export FAKE_DEVICES=Able,Unable
    FAKE_FAULTS=build:fail:Unable expect 0 kiln build kernels -o app.kiln
    has err Unable
    served 1 0 "$CLIENT" source=a.cl options=-DN=4 devices=0 build
    served 0 1 "$CLIENT" source=a.cl options=-DN=4 devices=1 build
    has err not-built
}

test_any_source_and_options_keep_their_key() {
    use_fake_driver
    printf '\xef\xbb\xbf// caf\xe9\r\nkernel void answer(global int *out) { out[0] = 1; }' >saved.cl
    answer where.cl '__LINE__ + sizeof __FILE__' $'\n\n'
    local options steps=()
    for options in '' '-DCOEFF=DIG(31)DIG(60)' '-DA=$B -DC={d:[e,#f]} -DG=*h&i' '-DS="a b" -DT=é' \
        "-DQ='x'" '-DA=1 -DA=2' '-DL=__LINE__' null; do
        steps+=("options=$options" source=saved.cl build source=where.cl build)
    done
    prebuild "$CLIENT" "${steps[@]}"
    served 16 0 "$CLIENT" "${steps[@]}"
}

test_endless_launches_are_cut_off_but_new_shapes_are_kept() {
    use_fake_driver
    answer a.cl 1
    record source=a.cl build run={1..40},1 run=64,8
    has err "left out the launches"
    equal "$(count kernel:) $(count 'local: \[8\]')" "17 1"
    record source=a.cl build run=50,1
    equal "$(count kernel:)" 17
}

test_values_are_recorded_only_when_asked() {
    KILN_RECORD_VALUES=1 expect 0 kiln record -o kernels -- \
        sh -c '"$0" && od -An -v -tx1 -N 99999 "$KILN_RECORD_JOURNAL"* | tr -d " \n" >journal' "$BUILD/tests/arguments"
    lacks journal 0df0edfe0dd0ec5e
    lacks kernels/kiln.yaml args
    has kernels/kiln.yaml '{kernel: plain, global: [4, 2]}'
    expect 0 kiln tune kernels -o t.tuning --level none --kernel cloned
    has out 'kiln record --values'

    expect 0 kiln record --values -o kernels -- \
        sh -c '"$0" && od -An -v -tx1 -N 99999 "$KILN_RECORD_JOURNAL"* | tr -d " \n" >journal' "$BUILD/tests/arguments"
    has journal 0df0edfe0dd0ec5e
    has err '0 new variants and 2 new launches'
    cp kernels/kiln.yaml with_values
    expect 0 kiln record -o kernels -- "$BUILD/tests/arguments"
    cmp with_values kernels/kiln.yaml
    tr -d ' \n' <kernels/kiln.yaml >manifest
    has manifest "kernel:plainglobal:[4,2]args:[{zeros:96},{zeros:32},{local:48},{bytes:07000000},\
{bytes:0df0edfe0dd0ec5e},{bytes:0000000000000000}]"
    has manifest "kernel:clonedglobal:[3]args:[{zeros:96},{bytes:0900000000000000}]"
    has manifest "{kernel:cloned,global:[5]}"
    has manifest "{kernel:sampled,global:[1],local:[1]}"
}

test_bench_says_when_it_lacks_the_values() {
    prebuilt_client
    expect 0 kiln bench app.kiln --against source --rounds 1 --dir "$TMPDIR"
    lacks err --values
    sed -i /args:/d kernels/kiln.yaml
    expect 0 kiln build kernels -o app.kiln
    expect 0 kiln bench app.kiln --against source --rounds 1 --dir "$TMPDIR"
    has err '1 launch has no `args`'
    has err 'kiln record --values'
}

# PoCL can change a command from version 7 on: see TEST_VENDORS.
test_launches_in_a_command_buffer_are_recorded() {
    kiln record -o kernels -- "$BUILD/tests/command_buffer" >out || { (($? == 77)) && skip 'no command buffers'; }
    local wanted='-kernel:widthglobal:[40]local:[5]offset:[20]args:[{zeros:240}]'
    if (($(wc -l <out) > 1)); then
        printed 5 10 10
        wanted+='-{kernel:width,global:[40],local:[10],offset:[20]}-{kernel:width,global:[30],local:[10],offset:[30]}'
    else
        printed 5
    fi
    equal "$(sed '1,/launches:/d' kernels/kiln.yaml | tr -d ' \n')" "$wanted"
    expect 0 kiln record -o preloaded -- env -u OPENCL_LAYERS "$BUILD/tests/command_buffer"
    diff -r kernels preloaded
}

test_a_build_in_the_background_is_recorded_by_how_it_ends() {
    use_fake_driver
    answer good.cl 1
    answer bad.cl 1 '#error no'
    FAKE_ASYNC=1 record source=good.cl background source=bad.cl background
    equal "$(grep -o 'source.*\|may_fail' kernels/kiln.yaml | paste -sd ' ')" \
        "source: answer.cl source: program.cl may_fail"
}
