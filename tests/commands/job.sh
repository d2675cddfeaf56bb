# shellcheck shell=bash disable=SC2016 # inner shells expand what is in single quotes
# What the background job leaves alone: a removed home, its program's memory, and an exclusive GPU.
# shellcheck source=tests/machine.sh
source "$ROOT/tests/machine.sh"
# shellcheck source=tests/learning.sh
source "$ROOT/tests/learning.sh"
# shellcheck source=tests/hosts.sh
source "$ROOT/tests/hosts.sh"

start() {
    kiln enable -q
    mkdir -m 1777 /var/cache/homes
    export HOME=/var/cache/homes/$$ FAKE_LOG=/var/cache/homes/steps
    as_user mkdir -m 700 "$HOME"
    as_user touch "$FAKE_LOG"
    CACHE=$HOME/.cache/kiln
    unset KILN_LEARN XDG_CACHE_HOME POCL_CACHE_DIR CUDA_CACHE_PATH
    echo 'kernel void answer(global int *out) { out[0] = N; }' >a.cl
    trap 'job_ids | xargs -r kill -KILL' EXIT
}

use_pocl() {
    rm /etc/OpenCL/vendors/fake.icd
    cp .vendors/pocl.icd /etc/OpenCL/vendors
}

# By their processes: these jobs may have no lock, or no folder.
await_job_processes() {
    while pgrep -f -- "--learn $CACHE " >/dev/null; do
        hurry_jobs
        sleep 0.05
    done
}

# asks N OUTCOME [VARIABLE=VALUE...]
asks() {
    expect 0 as_user env KILN_LOG=1 "${@:3}" "$PREFIX/bin/client" source=a.cl "options=-DN=$1" build run
    equal "$(cat out) $(sed -En 's/^kiln: (hit|miss) .*/\1/p' err)" "$1 $2"
}

learns() {
    asks "$@"
    await_job_processes
}

notes() {
    as_user kiln cache --json | jq -r '.entries[].note // empty'
}

await_export() {
    until grep -q "^export.*N=$1\b" "$FAKE_LOG"; do
        hurry_jobs
        sleep 0.05
    done
}

test_a_removed_home_stays_removed_although_the_driver_makes_its_folders() {
    private_machine
    start
    use_pocl
    # PoCL runs this as its linker. Only in the job has it a cache variable.
    mkdir tools
    install /dev/stdin tools/ld <<END
#!/bin/sh
if [ -n "\$POCL_CACHE_DIR" ]; then
    rm -r "\$HOME" && echo removed >>"\$FAKE_LOG"
    mkdir -p "\$POCL_CACHE_DIR/again" "\$TMPDIR/again"
fi
exec $(command -v ld) "\$@"
END
    cp -r tools "$PREFIX"
    learns 1 miss PATH="$PREFIX/tools:$PATH"
    has "$FAKE_LOG" removed
    [[ ! -e $HOME ]] || fail "the home is back: $(find "$HOME")"
}

test_a_job_stops_with_its_home_and_brings_no_cleared_entry_back() {
    private_machine
    start
    export FAKE_FAULTS=export:hang:N=
    asks 1 miss
    await_export 1
    as_user kiln cache clear -q
    job_ids | xargs -n1 pgrep -x kiln-worker -s | xargs kill -KILL
    await_job_processes
    equal "$(find "$CACHE" -name '*.kiln')" ''

    asks 2 miss
    await_export 2
    rm -r "$HOME"
    await_job_processes
    [[ ! -e $HOME ]] || fail "the home is back: $(find "$HOME")"
}

test_pocl_is_learned_in_a_noexec_home() {
    private_machine
    start
    use_pocl
    mount -t tmpfs -o noexec,mode=700,uid=65534 tmpfs "$HOME"
    export POCL_CACHE_DIR=/var/cache/homes/pocl
    learns 7 miss
    equal "$(as_user kiln cache --json | jq -r '.entries[].state')" finished
    equal "$(find "$POCL_CACHE_DIR" -name 'kiln-tmp-*')" ''
}

test_a_home_with_no_locks_learns_with_one_job_at_a_time() {
    private_machine
    make_lock_shim "$PREFIX/lib/locks.so"
    start
    # A job inherits no preloaded library.
    mv "$PREFIX/bin/kiln"{,.real}
    printf '#!/bin/sh\nexec env %s LOCK_ERROR=37 "$0.real" "$@"\n' "${LOCK_SHIM[*]}" | install /dev/stdin "$PREFIX/bin/kiln"
    local lockless=("${LOCK_SHIM[@]}" LOCK_ERROR=37 FAKE_FAULTS=export:hang:N=1)
    asks 1 miss "${lockless[@]}"
    await_export 1
    asks 2 miss "${lockless[@]}"
    equal "$(job_ids | wc -l) $(as_user kiln cache --json | jq .learning)" '1 true'
    job_ids | xargs -n1 pgrep -x kiln-worker -s | xargs kill -KILL
    await_job_processes
    asks 2 hit "${lockless[@]}"
    equal "$(ls -A "$CACHE/.kiln-learn") $(as_user kiln cache --json | jq .learning)" 'locks false'
}

# has_room MIB: the group at the top of each hierarchy has that much left. The files are made up.
has_room() {
    local group
    for group in $(findmnt -nt cgroup,cgroup2 -o TARGET); do
        mkdir -p "$group"
        echo $((4096 << 20)) >"$group/memory.max"
        echo $(((4096 - $1) << 20)) >"$group/memory.current"
    done
}

test_the_job_keeps_within_its_control_group() {
    private_machine
    findmnt -t cgroup,cgroup2 /sys/fs/cgroup || findmnt /sys/fs/cgroup/memory || skip 'no control groups are mounted'
    start
    mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
    has_room 100
    for _ in 1 2 3 4; do learns 1 miss; done
    [[ $(notes) == *'control group has too little memory left'* ]] || fail "the note is '$(notes)'"
    lacks "$FAKE_LOG" export
    has_room 2000
    learns 1 miss
    asks 1 hit

    # The program grows while the job is at work.
    asks 2 miss FAKE_FAULTS=export:hang:N=2
    await_export 2
    has_room 0
    await_job_processes
    equal "$(notes)" 'it took too much of the memory that its control group had left'
}

test_zombies_do_not_pile_up_where_nothing_reaps_them() {
    private_machine
    [[ -e /proc/1/task/1/children ]] || skip 'this kernel does not list the children of a process'
    start
    cp "$(type -P cat)" "$PREFIX/bin/kiln-learn"
    mkfifo over
    # Process 1 ends up as a `cat`. Earlier jobs are played by processes that have their name.
    cat >inside <<'END'
zombies() { ps -C kiln-learn -o state= | grep -c Z || true; }
exec 9>over
while missing=$((63 - $(zombies))) && ((missing)); do
    (for _ in $(seq $missing); do kiln-learn /dev/null & done; exec true)
    while ps -C kiln-learn -o state= | grep -qv Z; do sleep 0.02; done
done
for n in 1 2 3; do
    as_user client source=a.cl "options=-DN=$n" build
    while pgrep -f -- "--learn $CACHE " >/dev/null; do hurry_jobs; sleep 0.05; done
done
zombies
END
    export CACHE
    export -f as_user hurry hurry_jobs job_ids
    equal "$(unshare -pf --mount-proc bash -c 'bash inside & exec cat over')" 64
    equal "$(as_user kiln cache --json | jq -r '[.entries[].state] | sort | join(" ")')" 'plain source source'
}

test_the_job_makes_no_context_on_an_exclusive_gpu() {
    private_machine
    mkdir "$PREFIX/cuda"
    cc -shared -fPIC -x c - -o "$PREFIX/cuda/libcuda.so.1" <<END
#include <stdlib.h>
int cuInit(void) { return !getenv("COMPUTE_MODE"); }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetAttribute(int *value, int attribute) { *value = atoi(getenv("COMPUTE_MODE")); return attribute != 20; }
$(printf 'int %s(void) { return 1; }\n' cuDeviceGetUuid cuDevicePrimaryCtxRetain cuCtx{Push,Pop}Current_v2 cuLink{Create_v2,AddData_v2,Complete,Destroy})
END
    start
    export FAKE_PLATFORM='NVIDIA CUDA' LD_LIBRARY_PATH=$PREFIX/cuda
    learns 1 miss
    [[ $(notes) == *'does not say whether'* ]] || fail "the note is '$(notes)'"
    for _ in 1 2 3; do learns 1 miss COMPUTE_MODE=3; done
    equal "$(notes)" 'the GPU is in exclusive mode: run `kiln cache finish` later'
    # The program's four builds are all, and a context with an empty cache would log its own code.
    equal "$(grep -c '^build' "$FAKE_LOG") $(grep -c '^own' "$FAKE_LOG")" '4 1'
    learns 1 miss COMPUTE_MODE=0
    asks 1 hit

    # Nor does an update that a package starts.
    install_bundle b 2
    : >"$FAKE_LOG" && chmod 666 "$FAKE_LOG"
    COMPUTE_MODE=3 expect 1 kiln update --unattended
    has err 'the GPU is in exclusive mode: run `kiln update` later'
    equal "$(grep -c '^build\|^own' "$FAKE_LOG")" 0
    COMPUTE_MODE=0 expect 0 kiln update --unattended
    has out '1 built'
    COMPUTE_MODE=3 expect 0 kiln update --force
    has out '1 built'
}
