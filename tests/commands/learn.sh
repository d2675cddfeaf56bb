# shellcheck shell=bash
# The local cache under the machine-wide layer, and its background jobs.
# shellcheck source=tests/machine.sh
source "$ROOT/tests/machine.sh"
# shellcheck source=tests/learning.sh
source "$ROOT/tests/learning.sh"

# A machine that is on, and a user whose home is on a small disk. a.cl answers N.
start() {
    kiln enable -q
    cp "$BUILD"/tests/{guarded,client.so} "$PREFIX/bin"
    chmod a+rx "$PREFIX"/bin/*
    export HOME=/var/cache/$$/Jörg\ K
    mkdir -p "$HOME"
    mount -t tmpfs -o "size=32m,mode=700,uid=65534" tmpfs "$HOME"
    CACHE=$HOME/.cache/kiln
    mkdir -m 777 /var/cache/log
    install -m 666 /dev/null /var/cache/log/steps
    export FAKE_LOG=/var/cache/log/steps
    unset KILN_LEARN XDG_CACHE_HOME
    echo 'kernel void answer(global int *out) { out[0] = N; }' >a.cl
    trap 'job_ids | xargs -r kill -KILL' EXIT
}

use_pocl() {
    rm /etc/OpenCL/vendors/fake.icd
    cp .vendors/pocl.icd /etc/OpenCL/vendors
    export POCL_CACHE_DIR=$HOME/pocl
}

# asks N OUTCOME [VARIABLE=VALUE...]: the user builds and runs a.cl.
asks() {
    expect 0 as_user env KILN_LOG=1 "${@:3}" "$PREFIX/bin/client" source=a.cl "options=-DN=$1" build "run=${SHAPE:-1}"
    equal "$(cat out)" "$1"
    equal "$(sed -En 's/^kiln: (hit|miss) .*/\1/p' err | sort -u | xargs)" "$2"
}

# The same, and waits for the job.
learns() {
    asks "$@"
    await_jobs
}

entries() {
    as_user kiln cache --json | jq -r "[.entries[] | ${1:-.state}] | sort | join(\" \")"
}

# exports N: how often a job has got as far as reading that variant's binary.
exports() {
    grep -c "^export.*N=$1\b" "$FAKE_LOG" || true
}

await_export() {
    until (($(exports "$1"))); do
        hurry_jobs
        sleep 0.05
    done
}

as_first_process() {
    unshare -pf --mount-proc setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

guarded() {
    expect 0 as_user guarded "load=$PREFIX/bin/client.so" "$@"
}

test_on_pocl_the_second_run_needs_no_linker_and_has_its_shapes() {
    private_machine
    start
    use_pocl
    # This says whether the launch ran code of its own: PoCL names the folder that it loads.
    loaded() {
        as_user env PATH=/nonexistent LD_DEBUG=files "$PREFIX/bin/client" source=a.cl options=-DN=1 build "run=$1" 2>&1 |
            sed -En 's|.*calling init: (.*/answer.so)|\1|p' | xargs -d '\n' realpath | awk -F / '{print $(NF - 1)}'
    }
    SHAPE=64,8 learns 1 miss
    equal "$(entries '.state, .launch_count')" '1 finished'
    rm -r "$POCL_CACHE_DIR"
    SHAPE=128,8 asks 1 hit PATH=/nonexistent
    equal "$(job_ids)" ''
    equal "$(loaded 64,8)" 8-1-1-goffs0-smallgrid

    equal "$(loaded 64,16,3)" 0-0-0
    await_jobs
    equal "$(loaded 32,16,5) $(loaded 64,8)" '16-1-1-smallgrid 8-1-1-goffs0-smallgrid'
    equal "$(find "$CACHE/.kiln-learn" -mindepth 1 -printf %f)" locks
}

test_on_pocl_a_new_shape_compiles_only_its_kernel() {
    private_machine
    start
    use_pocl
    echo 'kernel void other(global int *out) { out[0] = -N; }' >>a.cl
    # This linker notes the entry point in each object file that it is given.
    mkdir -m 755 /var/cache/log/bin
    # shellcheck disable=SC2016 # the script expands them
    printf '#!/bin/sh\nfor file; do grep -saom1 "_pocl_kernel_[a-z]*_workgroup" "$file" | head -1; done >>"$FAKE_LOG"\nexec %s "$@"\n' \
        "$(command -v ld)" >/var/cache/log/bin/ld
    chmod 755 /var/cache/log/bin/ld
    SHAPE=6,2 learns 1 miss "PATH=/var/cache/log/bin:$PATH"
    has "$FAKE_LOG" _other_
    : >"$FAKE_LOG"
    SHAPE=6,3 learns 1 hit "PATH=/var/cache/log/bin:$PATH"
    equal "$(grep -e _answer_ -e _other_ "$FAKE_LOG" | xargs)" _pocl_kernel_answer_workgroup
    equal "$(entries '.state, .launch_count')" '2 finished'
}

test_on_pocl_links_and_failures_are_learned() {
    private_machine
    start
    use_pocl
    echo '#error not on this device' >b.cl
    program=("$PREFIX/bin/client" source=b.cl build source=a.cl options=-DN=1 separately 'run=64,8')
    expect 0 as_user "${program[@]}"
    await_jobs
    equal "$(entries '"\(.state):\(.launch_count)"')" 'failed:0 finished:1 plain:0'
    rm -r "$POCL_CACHE_DIR"
    expect 0 as_user env KILN_STRICT=1 PATH=/nonexistent "${program[@]}"
    has out 'not on this device'
    equal "$(tail -n 1 out)$(cat err)$(job_ids)" 1
}

test_a_miss_hits_next_time_for_that_user_alone() {
    private_machine
    start
    learns 1 miss KILN_LEARN=0
    learns 1 miss KILN_DISABLE=1
    expect 0 as_user env KILN_STATS=0 kiln run "$BUNDLES" -- client source=a.cl options=-DN=1 build
    # Root does not write in a home that is another's, and has none of its own here.
    expect 0 client source=a.cl options=-DN=1 build
    expect 0 env XDG_CACHE_HOME="$HOME/.cache" client source=a.cl options=-DN=1 build
    equal "$(ls -A "$HOME")" ''

    expect 0 as_user client source=a.cl options=-DN=1 build run
    equal "$(cat out err)" 1
    await_jobs
    asks 1 hit
    asks 1 miss KILN_LEARN=0
    equal "$(stat -c %a "$HOME/.cache" "$CACHE" "$CACHE"/*.kiln | xargs)" '700 700 600'
    equal "$(as_user kiln status --json | jq -r .local_cache)" "$CACHE"

    before=$(find "$HOME" -printf '%p %u %T@\n')
    expect 0 env KILN_LOG=1 client source=a.cl options=-DN=1 build options=-DN=2 build
    lacks err 'kiln: hit'
    equal "$(find "$HOME" -printf '%p %u %T@\n')" "$before"

    CACHE=$HOME/elsewhere/kiln learns 1 miss XDG_CACHE_HOME="$HOME/elsewhere"
    asks 1 hit XDG_CACHE_HOME="$HOME/elsewhere"
    CACHE=$HOME/named learns 1 miss KILN_CACHE_DIR="$HOME/named"
    asks 1 hit KILN_CACHE_DIR="$HOME/named"
    # A folder on the way may be writable by the user's own group, and by no other.
    chmod 770 "$HOME/.cache"
    asks 1 hit
    chgrp 100 "$HOME/.cache"
    asks 1 miss
    chmod 700 "$HOME/.cache"
    chmod 777 "$CACHE"
    asks 1 miss
}

test_the_job_has_the_programs_driver_and_notices_a_new_one() {
    private_machine
    start
    # A driver of the program's own, by a relative path, with variables that make it another target.
    mkdir own
    cp "$PREFIX/lib/libfake.so" own/libown.so
    cp /etc/OpenCL/vendors/kiln.icd own
    echo own/libown.so >own/own.icd
    own=(OCL_ICD_VENDORS=own FAKE_PLATFORM=Oclgrind OCLGRIND_BUILD_OPTIONS=-DX)
    learns 1 miss "${own[@]}"
    asks 1 hit "${own[@]}"
    equal "$(entries .target.environment[])" OCLGRIND_BUILD_OPTIONS=-DX

    echo >>own/libown.so
    learns 1 miss "${own[@]}"
    asks 1 hit "${own[@]}"
    # The machine's driver is the first of the two builds, under another name.
    touch "$PREFIX/lib/libfake.so"
    asks 1 hit "${own[@]:1}"
    echo new >>"$PREFIX/lib/libfake.so"
    as_user env "${own[@]:1}" TMPDIR="$HOME" kiln cache finish -q
    asks 1 hit "${own[@]:1}"

    # A library that only the build loads is no part of the target. Each new one gets new attempts.
    for version in 1 2 3 4; do
        echo "int version = $version;" | cc -shared -x c - -o own/libcompiler.so
        learns 2 miss "${own[@]}" FAKE_COMPILER="$WORK/own/libcompiler.so"
        asks 2 hit "${own[@]}"
    done
}

test_a_driver_that_changes_under_the_job_teaches_nothing() {
    private_machine
    start
    # The log becomes a pipe, at which the job's worker stops with the driver loaded.
    expect 0 as_user client source=a.cl options=-DN=1 build spawn="rm $FAKE_LOG && mkfifo $FAKE_LOG"
    until worker=$(job_ids | xargs -rn1 pgrep -x kiln-worker -s) &&
        grep -qsE "wait_for_partner|fifo_open" "/proc/$worker/wchan"; do
        hurry_jobs
        sleep 0.05
    done
    echo >>"$PREFIX/lib/libfake.so"
    exec 9<>"$FAKE_LOG"
    await_jobs
    [[ $(entries .note) == *'libfake.so has just been replaced'* ]] || fail "it is $(entries)"
    learns 1 miss
    asks 1 hit
}

test_modules_are_learned_with_their_constants() {
    private_machine
    start
    export FAKE_IL=1
    cp "$ROOT/tests/fuzz/seeds/spirv/answer.spv" a.spv
    kiln build -q a.spv --source-only -o "$BUNDLES/a.kiln"
    kiln update -q
    program=(client il=a.spv build run il=a.spv 'constant=3,9' build run khr il=a.spv 'constant=3,5' build run)
    for outcomes in 'hit miss miss' 'hit hit hit'; do
        expect 0 as_user env KILN_LOG=1 "${program[@]}"
        equal "$(xargs <out) $(cut -d' ' -f2 err | xargs)" "7 9 5 $outcomes"
        await_jobs
    done
}

test_a_program_with_libkiln_is_learned_too() {
    private_machine
    start
    kiln build -q "$ROOT/tests/sample" --source-only -o sample.kiln 2>/dev/null
    expect 0 as_user ask sample.kiln sum -DN=3
    await_jobs
    : >"$FAKE_LOG"
    expect 0 as_user ask sample.kiln sum -DN=3
    equal "$(cut -d' ' -f1 out)$(cat err)" 113
    has "$FAKE_LOG" load
    lacks "$FAKE_LOG" build
}

test_the_program_sees_no_child_signal_or_file() {
    private_machine
    start
    export FAKE_FAULTS=export:hang:N=1
    # Were the job to keep a pipe, this would never end.
    equal "$(as_user guarded "load=$PREFIX/bin/client.so" 'run=source=a.cl options=-DN=1 build run' check 2>&1 9>&1)" 1
    await_export 1
    job=$(job_ids)
    equal "$(ps -o sid=,tty= "$job" | xargs)" "$job ?"
    equal "$(readlink "/proc/$job"/fd/{0,1,2} | xargs)" '/dev/null /dev/null /dev/null'
    [[ $(readlink "/proc/$job/cwd") == "$CACHE"/* ]] || fail 'the job is in the wrong folder'

    # One that is stopped cleans up, and has not used up an attempt.
    kill "$job"
    await_jobs
    equal "$(entries) $(ls "$CACHE/.kiln-learn")" 'source locks'

    # The job would become a child of these, so what they ask for waits for another program's job.
    guarded subreaper 'run=source=a.cl options=-DN=2 build run' check
    equal "$(cat out err)$(is_learning || echo ' alone')" '2 alone'
    expect 0 as_first_process guarded "load=$PREFIX/bin/client.so" 'run=source=a.cl options=-DN=3 build run' check
    equal "$(cat out err)" 3
    unset FAKE_FAULTS

    # Any other starts one, whatever it does about children of its own.
    n=10
    for habit in 'default thread' 'ignore thread' thread deaf-thread signalfd 'default thread child'; do
        # shellcheck disable=SC2086 # some habits are several steps
        guarded $habit "run=source=a.cl options=-DN=$((++n)) build run" check
        equal "$(cat out err)" "$n"
        await_jobs
        asks $n hit
    done
    asks 2 hit
    asks 3 hit
}

test_nothing_is_learned_where_the_drivers_own_cache_is_off() {
    private_machine
    start
    while IFS=: read -r platform switch; do
        asks 1 miss FAKE_PLATFORM="$platform" "$switch"
        equal "$switch $(ls -A "$HOME")" "$switch "
    done <<-EOF
		Portable Computing Language:POCL_KERNEL_CACHE=no
		NVIDIA CUDA:CUDA_CACHE_DISABLE=1
		NVIDIA CUDA:CUDA_CACHE_MAXSIZE=0
		rusticl:MESA_SHADER_CACHE_DISABLE=True
		Clover:MESA_GLSL_CACHE_DISABLE=1
		Intel(R) OpenCL Graphics:NEO_CACHE_PERSISTENT=0
		AMD Accelerated Parallel Processing:AMD_COMGR_CACHE=0
	EOF
    # The driver has read its switch by the time that this program takes it away.
    export FAKE_PLATFORM=rusticl
    MESA_SHADER_CACHE_DISABLE=1 guarded run=source=a.cl unset=MESA_SHADER_CACHE_DISABLE \
        'run=source=a.cl options=-DN=1 build'
    equal "$(ls -A "$HOME")" ''

    # Another driver's switch says nothing, and to name a folder is to ask.
    learns 1 miss POCL_KERNEL_CACHE=0 MESA_SHADER_CACHE_DISABLE=false MESA_GLSL_CACHE_DISABLE=1
    asks 1 hit
    CACHE=$HOME/named learns 2 miss MESA_SHADER_CACHE_DISABLE=1 KILN_CACHE_DIR="$HOME/named"
    asks 2 hit KILN_CACHE_DIR="$HOME/named"
}

test_jobs_are_idle_and_take_turns() {
    private_machine
    start
    export FAKE_FAULTS=export:hang:N=1
    asks 1 miss
    until [[ -n $(job_ids) ]]; do sleep 0.05; done
    first=$(job_ids)
    equal "$(ps -o cls= "$first" | xargs) $(ionice -p "$first") $(cat "/proc/$first/oom_score_adj")" 'IDL idle 1000'
    [[ ! -e /proc/self/autogroup ]] || has "/proc/$first/autogroup" 'nice 19'
    await_export 1
    asks 2 miss
    asks 3 miss FAKE_VERSION=9
    until grep -q -- "-> OFDLCK.*:$(stat -c %i "$CACHE/.kiln-learn/locks") " /proc/locks; do
        hurry_jobs
        sleep 0.05
    done
    equal "$(job_ids | wc -l) $(exports 2) $(exports 3)" '2 0 0'
    equal "$(as_user kiln cache --json | jq .learning)" true

    pgrep -s "$first" -x kiln-worker | xargs kill -KILL
    await_jobs
    asks 2 hit
    asks 3 hit FAKE_VERSION=9
    equal "$(as_user kiln cache --json | jq .learning)" false
}

test_a_program_that_goes_on_is_learned_too() {
    private_machine
    start
    mkdir -m 777 room
    (cd room && exec setpriv --reuid=65534 --regid=65534 --clear-groups client source=../a.cl options=-DN=1 build pause) &
    paused=$!
    trap 'kill -KILL $paused 2>/dev/null || true' EXIT
    await_export 1
    await_jobs
    asks 1 hit
    kill -KILL $paused
}

test_a_failure_is_tried_three_times() {
    private_machine
    start
    export FAKE_FAULTS=export:crash:N=1
    for _ in 1 2 3; do learns 1 miss; done
    asks 1 miss
    equal "$(job_ids)$(exports 1)" 3
    equal "$(entries '.state, .note')" 'failed the driver crashed (Aborted)'
    unset FAKE_FAULTS
    echo >>"$PREFIX/lib/libfake.so"
    learns 1 miss
    asks 1 hit

    # So is a binary that passes the job's check and that the program then refuses.
    for _ in 1 2 3; do
        learns 2 miss
        asks 2 hit
        FAKE_FAULTS=load:fail expect 0 as_first_process client source=a.cl options=-DN=2 build
    done
    learns 2 miss
    asks 2 miss

    # And one that the cache has no room for.
    for _ in 1 2 3 4; do learns 3 miss FAKE_PAD=100000 KILN_CACHE_LIMIT=32K; done
    equal "$(grep -c '^load.*N=3' "$FAKE_LOG")" 3
}

test_time_memory_and_the_disk_are_capped() {
    private_machine
    start
    export FAKE_FAULTS=export:hang:N=1
    expect 0 as_user env KILN_LEARN_SECONDS=1 client source=a.cl options=-DN=1 build options=-DN=2 build
    await_jobs
    equal "$(entries '.note // empty')" 'it took too long (see KILN_LEARN_SECONDS)'
    asks 2 hit
    learns 1 miss KILN_LEARN_MEMORY=1K
    equal "$(entries '.note // empty')" 'it took too much memory (see KILN_LEARN_MEMORY)'

    : >"$FAKE_LOG"
    asks 1 miss
    await_export 1
    as_user fallocate -l 31M "$(echo "$CACHE"/.kiln-learn/kiln-tmp-*)/flood"
    await_jobs
    equal "$(ls "$CACHE/.kiln-learn") $(du -sm "$HOME" | cut -f1)" 'locks 1'
}

test_programs_work_where_nothing_can_be_learned() {
    private_machine
    start
    quietly() {
        expect 0 as_user env "$@" "$PREFIX/bin/client" source=a.cl options=-DN=1 build run
        equal "$(cat out err)" 1
    }
    quietly -u HOME
    quietly HOME=
    quietly HOME=/var/cache/log/absent
    quietly -C /var/cache/log HOME=. XDG_CACHE_HOME=relative sh -c "cp '$WORK/a.cl' . && exec \"\$@\"" sh
    equal "$(find /var/cache/log -mindepth 1 | wc -l)" 2
    mount -o remount,ro "$HOME"
    quietly
    mount -o remount,rw "$HOME"
    fallocate -l 32M "$HOME/full"
    quietly
    rm "$HOME/full"
    equal "$(as_user env -u FAKE_LOG sh -c 'ulimit -f 0 && exec client source=a.cl options=-DN=1 build run' 2>&1)" 1
    equal "$(find "$HOME" -type f)" ''

    if [[ -z ${TEST_SANITIZER:-} ]]; then
        chmod u+s "$PREFIX/bin/client"
        quietly
        chmod u-s "$PREFIX/bin/client"
        equal "$(find "$HOME" -type f)" ''
    fi

    # The command has been removed, or cannot be run.
    chmod 700 "$PREFIX/bin/kiln"
    quietly
    mv "$PREFIX/bin/kiln" .
    quietly
    echo nonsense | install /dev/stdin "$PREFIX/bin/kiln"
    quietly
    await_jobs
    install -m 755 kiln "$PREFIX/bin/kiln"
    equal "$(entries)" source
    learns 1 miss
    asks 1 hit
}

test_a_sandbox_is_not_provoked() {
    private_machine
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'a sanitizer makes the calls that are forbidden'
    start
    for rule in kill={exec,fork,files} deny={exec,fork}; do
        guarded "$rule" 'run=source=a.cl options=-DN=1 build run' check
        equal "$(cat out err)" 1
        # This one shuts itself in once the layer is awake.
        guarded run=source=a.cl "$rule" 'run=source=a.cl options=-DN=1 build run' check
        equal "$(cat out err)" 1
    done
    equal "$(ls -A "$HOME")" ''

    # A container's filter is on every process, and lets them start others.
    export CACHE
    export -f is_learning await_jobs hurry_jobs job_ids as_user
    expect 0 unshare -pf --mount-proc "$PREFIX/bin/guarded" kill=reboot exec bash -c \
        'as_user sh -c "client source=a.cl options=-DN=1 build; :"; await_jobs'
    asks 1 hit
}

# runs N OUTCOME [OPTION...]: as `asks`, under `kiln run` with no bundle.
runs() {
    expect 0 as_user env KILN_LOG=1 kiln run "${@:3}" -- client source=a.cl "options=-DN=$1" build run
    equal "$(cat out) $(sed -En 's/^kiln: (hit|miss) .*/\1/p' err)" "$1 $2"
}

test_run_with_no_bundle_hits_the_second_time_with_kiln_on_or_off() {
    private_machine
    start
    runs 1 miss
    has err 'the local cache does not have it yet'
    lacks err warning
    runs 1 hit --strict
    lacks err compiling
    kiln disable -q
    use_pocl
    KILN_LEARN=0 runs 2 miss
    rm -r "$POCL_CACHE_DIR"
    expect 0 as_user kiln run --strict -- env PATH=/nonexistent "$PREFIX/bin/client" source=a.cl options=-DN=2 build run
    equal "$(cat out) $(entries .application)" '2 client client'
}

test_run_with_no_bundle_learns_by_either_route_and_only_when_asked() {
    private_machine
    start
    kiln disable -q
    local unused n=0 app
    kiln build -q a.cl --options -DN=9 -o never-named.kiln
    for unused in OPENCL_LAYERS LD_PRELOAD; do
        app=(env -u "$unused" client source=a.cl "options=-DN=$((++n))" build run)
        expect 1 as_user kiln run --strict -- "${app[@]}"
        expect 7 as_user kiln run -- "${app[@]}" exit=7
        expect 0 as_user kiln run --strict -- "${app[@]}"
    done
    runs 9 miss ''
    equal "$(entries .options)" '-DN=1 -DN=2'
    runs 9 miss
    FAKE_FAULTS=export:crash:N=4 runs 4 miss
    has err '1 of 1 build will miss again: see'
    HOME=/nonexistent runs 5 miss
    has err 'nothing will be learned'
}

test_run_with_no_bundle_stops_waiting_when_told_and_its_job_outlasts_disable() {
    private_machine
    start
    export FAKE_FAULTS=export:hang:N=
    setpriv --reuid=65534 --regid=65534 --clear-groups kiln run -- client source=a.cl options=-DN=1 build exit=7 2>waiting &
    local run=$! status=0 job
    await_export 1
    has waiting 'compiling 1 build for the next run'
    kill "$run"
    wait "$run" || status=$?
    equal "$status" 7
    job=$(job_ids)
    expect 0 kiln disable
    equal "$(cat err)" ''
    runs 2 miss --no-wait
    has err 'in the background'
    equal "$(job_ids)" "$job"
}

test_disable_ends_the_jobs_at_work_and_waiting_and_leaves_the_cache_whole() {
    private_machine
    start
    learns 1 miss
    asks 2 miss FAKE_FAULTS=export:hang:N=
    await_export 2
    asks 3 miss FAKE_VERSION=other FAKE_FAULTS=export:hang:N=
    until (($(job_ids | wc -l) == 2)); do sleep 0.05; done
    local sessions
    sessions=$(job_ids | paste -sd,)
    hurry_jobs
    expect 0 kiln disable
    equal "$(cat err)$(pgrep -s "$sessions" -r R,S,D || true)" ''
    equal "$(entries)" 'plain source source'
    equal "$(find "$CACHE/.kiln-learn" -mindepth 1 -type d)" ''
    kiln enable -q
    learns 2 miss
    asks 2 hit
}
