# shellcheck shell=bash
# Whatever happens to a PoCL binary's files, and whatever is asked of its program, there is a right
# result, a miss or a loud failure. TEST_VENDORS=FOLDER runs these on another version of PoCL.
# shellcheck disable=SC2016 # the shells of the sh= steps expand their variables
STEPS=$BUILD/tests/steps
ulimit -c 0

LOSE='sh=rm -r "$POCL_CACHE_DIR"'

# build_k [TEXT] [FLAG]: a.kiln, whose kernel k gives 100 + its local size, with code of its own for 8.
build_k() {
    printf '%s\n' 'kernel void k(global int *o) { o[0] = 100 + get_local_size(0); }' \
        "${1:-}" >a.cl
    echo 'programs: [{source: a.cl, launches: [{kernel: k, global: [8], local: [8]}]}]' >kiln.yaml
    kiln build -q . -o a.kiln "${@:2}"
    export KILN_BUNDLE=$PWD/a.kiln
}

printed() {
    equal "$(paste -sd ' ' "$WORK/out")" "$*"
}

# in_libkiln STATUS STEP..., in_layer STATUS STEP...: with no miss. `get` gets the program.
in_libkiln() {
    local steps=("${@:2}")
    KILN_STRICT=1 expect "$1" "$STEPS" "${steps[@]/#get/kiln=$WORK/a.cl}"
}

in_layer() {
    local steps=("${@:2}")
    expect "$1" kiln run --strict "$KILN_BUNDLE" -- "$STEPS" "${steps[@]/#get/source=$WORK/a.cl}"
}

# gives EXPECTED STEP...: in both.
gives() {
    local way
    for way in in_libkiln in_layer; do
        $way 0 "${@:2}"
        printed "$1"
    done
}

# served_as EXPECTED STEP...: the same, and PoCL compiles nothing.
served_as() {
    local way
    for way in in_libkiln in_layer; do
        POCL_DEBUG=general $way 0 "${@:2}"
        printed "$1"
        has "$WORK/err" 'Using a cached WG function'
        lacks "$WORK/err" 'Built a '
    done
}

test_a_hit_compiles_nothing_in_any_shape() {
    local long chosen
    long=k$(printf 'x%.0s' {1..200})
    build_k "kernel void ${long}1(global int *o) { o[0] = 1; }
        kernel void ${long}2(global int *o) { o[0] = 2; }
        kernel void größe(global int *o) { o[0] = 4; }"
    served_as '1 2 4 101' get "kernel=${long}1" run=1 "kernel=${long}2" run=1 kernel=größe run=1 \
        kernel=k run=1
    chosen=$(POCL_WORK_GROUP_SPECIALIZATION=0 "$STEPS" source=a.cl kernel=k spread={6,600,70000} | xargs)
    served_as "$chosen" get kernel=k spread={6,600,70000}
    served_as 105 get kernel=k find record=5 replay
    POCL_DEBUG=general in_layer 0 find get kernel=k record=7 replay
    printed 107
    lacks err 'Built a '

    # The code of a declared launch is its own, and the rest is generic.
    served_as '108 103' get kernel=k run=8 run=3
    equal "$(find "$POCL_CACHE_DIR"/kiln-* -name k.so -type f | grep -o '/k/.*' | sort | xargs)" \
        '/k/0-0-0/k.so /k/8-1-1-goffs0-smallgrid/k.so'

    # A second run writes nothing, but for the mark that PoCL leaves at every build.
    listing() { find "$POCL_CACHE_DIR"/kiln-* ! -name last_accessed -printf '%p %i %C@\n' | sort; }
    listing >before
    served_as '108 103' get kernel=k run=8 run=3
    equal "$(listing)" "$(<before)"

    # With its cache off, PoCL deletes a program's folder when it is released.
    fresh_driver_cache
    POCL_KERNEL_CACHE=0 served_as '103 104' get get kernel=k queue=3 swap release go get kernel=k \
        run=4 release release
    equal "$(find "$POCL_CACHE_DIR" -name 'k.so')" ''

    # PoCL keeps the cache that it started with.
    served_as 102 "set=POCL_CACHE_DIR=$WORK/late" set=POCL_KERNEL_CACHE=0 get kernel=k run=2
    [[ ! -e late ]] || fail 'a folder was made where PoCL does not look'
}

test_a_lost_or_damaged_file_costs_time_only() {
    build_k
    gives '108 103 104' get kernel=k "$LOSE" run=8 queue=3 "$LOSE" go find record=4 "$LOSE" replay

    # What PoCL compiles in the place of a link is for that shape alone.
    in_libkiln 0 get kernel=k queue=5 'sh=rm "$POCL_CACHE_DIR"/kiln-*/*/k/0-0-0/*' go run=6
    printed 105 106

    # A crash may leave files short, or full of zeros.
    served_as 102 get kernel=k run=2
    local file
    for file in "$POCL_CACHE_DIR"/kiln-*/*/k/0-0-0/k.so*; do truncate -s 100 "$file"; done
    for file in "$POCL_CACHE_DIR"/kiln-*/*/{program.bc,k/8-*/k.so*}; do shred -n 0 -z -x "$file"; done
    served_as '108 102' get kernel=k run=8 run=2

    # An entry whose bitcode is in its spare is as safe.
    "$BUILD/tests/drop_bitcode" a.kiln spare.kiln spare
    KILN_BUNDLE=$PWD/spare.kiln in_libkiln 0 get kernel=k run=2 queue=3 "$LOSE" go
    printed 102 103
}

test_processes_may_unpack_one_binary_at_once() {
    build_k
    local size ids=()
    for size in {1..8}; do
        KILN_STRICT=1 PATH=/nonexistent "$STEPS" kiln=a.cl kernel=k run=8 run=$((size % 2 + 2)) >"$size.out" &
        ids+=($!)
    done
    for size in {1..8}; do
        wait "${ids[size - 1]}"
        equal "$(xargs <"$size.out")" "108 $((size % 2 + 102))"
    done
    equal "$(find "$POCL_CACHE_DIR"/kiln-* -name '.*')" ''
}

# PoCL reads the bitcode back from its file while it creates a program, and goes without if it is gone.
test_bitcode_that_is_lost_during_the_load_is_noticed() {
    build_k
    cat >lose.c <<'C'
#define _GNU_SOURCE
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
/* PoCL looks once before it unpacks the file, and again before it reads it. */
int access(const char *path, int mode)
{
    static char last[4096];
    if (!strstr(path, "/program.bc"))
        return faccessat(AT_FDCWD, path, mode, 0);
    if (!strcmp(path, last) && !mkdir("lost", 0700))
        unlink(path);
    strcpy(last, path);
    return faccessat(AT_FDCWD, path, mode, 0);
}
C
    cc -shared -fPIC lose.c -o lose.so
    LD_PRELOAD=$PWD/lose.so in_libkiln 0 get kernel=k queue=3 "$LOSE" go
    printed 103
    [[ -e lost ]] || skip 'this PoCL looks for its files in another way'
}

# fails_loudly STEP...
fails_loudly() {
    local status=0
    KILN_STRICT=1 "$STEPS" kiln=a.cl kernel=k "$@" >out 2>err || status=$?
    ((status)) || fail "it went on, and printed $(<out)"
    printed ''
    grep -qE "Generic WG function binary does not exist|code is missing from PoCL's cache" err ||
        fail "no cause in: $(<err)"
}

test_with_no_bitcode_a_lost_file_is_put_back_or_stops_the_program() {
    build_k '' --no-source
    local way
    for way in in_libkiln in_layer; do
        $way 0 get kernel=k "$LOSE" run=8 "$LOSE" run=3 spread=1 find "$LOSE" record=4 replay
        printed 108 103 101 104
    done
    fails_loudly queue=8 "$LOSE" go
    fails_loudly find record=3 "$LOSE" replay
    in_libkiln 0 get kernel=k run=8 run=3
    printed 108 103
}

test_with_no_bitcode_code_that_a_jit_cannot_load_is_refused() {
    echo 'kernel void k(global int *o) { *o = 1; }' >a.cl
    fresh_driver_cache
    "$STEPS" source=a.cl kernel=k run=1
    [[ -z $(find "$POCL_CACHE_DIR" -name k.so) ]] || skip 'this PoCL has no JIT'
    POCL_CPU_JIT=0 build_k '' --no-source
    POCL_CPU_JIT=0 in_libkiln 0 get kernel=k run=3
    printed 103
    KILN_LOG=1 expect 0 "$STEPS" kiln=a.cl kernel=k run=3
    printed 103
    has err "no code for this PoCL's JIT"
    expect 1 kiln verify a.kiln
}

test_a_header_beside_the_cache_is_found_where_pocl_has_its_cache() {
    mkdir lib started later
    echo '#define V 1' >lib/v.h
    printf '#include "v.h"\nkernel void k(global int *o) { o[0] = V; }\n' >lib/a.cl
    cd lib || return
    kiln build -q a.cl -o ../a.kiln
    export KILN_BUNDLE=$WORK/a.kiln POCL_CACHE_DIR=$WORK/started
    local life=("set=POCL_CACHE_DIR=$WORK/later" kiln=a.cl kernel=k run=1)
    echo '#define V 2' >../later/v.h
    KILN_STRICT=1 expect 0 "$STEPS" "${life[@]}"
    printed 1
    echo '#define V 3' >../started/v.h
    rm ../later/v.h
    expect 0 "$STEPS" "${life[@]}"
    printed 3
    expect 0 kiln run "$KILN_BUNDLE" -- "$STEPS" "${life[@]/#kiln=/source=}"
    printed 3
    equal "$(<"$WORK/err")" ''
}

test_a_launch_that_was_made_before_and_the_exit_need_no_system_call() {
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'a sanitizer makes system calls of its own'
    build_k
    gives '108 103 101 108 103 101' get kernel=k run=8 run=3 spread=1 seal run=8 run=3 spread=1
    "$BUILD/tests/drop_bitcode" a.kiln bare.kiln
    KILN_BUNDLE=$PWD/bare.kiln gives '103 103' get kernel=k run=3 seal run=3
    served_as 103 get kernel=k closefrom queue=3 "sh=$STEPS kiln=a.cl" child go
}

test_plug_ins_that_hold_libkiln_may_be_unloaded_in_any_order() {
    build_k
    cat >plugin.c <<'C'
#include <kiln/kiln.h>
cl_kernel use(cl_context context, cl_device_id device)
{
    kiln_runtime *runtime = NULL;
    cl_kernel kernel = NULL;
    if (!kiln_open(&runtime, "a.kiln", context, device, NULL, NULL))
        kiln_create_kernel(&kernel, runtime, "k", NULL, NULL);
    kiln_close(runtime);
    return kernel;
}
C
    cc -shared -fPIC -DCL_TARGET_OPENCL_VERSION=120 -I"$ROOT"/{runtime,cache}/include plugin.c \
        "$BUILD/lib/libkiln.a" -Wl,-Bsymbolic -lz -lxxhash -o one.so
    cp one.so two.so
    local first
    for first in one two; do
        served_as '102 103 104' plugin=./{one,two}.so "unload=./$first.so" run=2 \
            "unload=./$([[ $first == one ]] && echo two || echo one).so" run=3 get kernel=k run=4
    done
}

# reads_back_safely STEP...: they save `own`, which needs no Kiln to run and to be asked for again.
reads_back_safely() {
    rm -f own
    gives 108 "$@" kernel=k run=8
    # Kiln's files are not synced, so the binary must not lead PoCL to them.
    find "$POCL_CACHE_DIR"/kiln-* -type f -exec truncate -s 10 {} +
    POCL_DEBUG=general expect 0 "$STEPS" binary=own save=again kernel=k run=8
    printed 108
    lacks err 'Built a '
    cmp own again
}

test_a_program_can_be_asked_anything() {
    build_k
    cp a.kiln first.kiln
    kiln build -q --force . -o a.kiln
    cmp a.kiln first.kiln
    reads_back_safely get close save=own
    kiln extract a.kiln --binary k -o stored
    cmp own stored
    # Under the layer it is finished again.
    expect 0 without_compiler kiln run a.kiln -- "$STEPS" binary=own save=again kernel=k run=3
    printed 103
    cmp own again

    expect 0 "$STEPS" kiln=a.cl close rebuild kernel=k run=3
    printed rebuild:-59 103
    local multiple
    multiple=$("$STEPS" source=a.cl kernel=k multiple)
    gives "$multiple" get kernel=k multiple
    equal "$("$STEPS" binary=own kernel=k multiple)" "$multiple"

    "$BUILD/tests/drop_bitcode" first.kiln a.kiln spare
    reads_back_safely get close save=own
    cmp own stored
    "$BUILD/tests/drop_bitcode" first.kiln a.kiln
    reads_back_safely get close save=own
}

test_folders_that_go_unused_are_removed() {
    build_k
    local folders
    folders=$POCL_CACHE_DIR/kiln-$(printf %x "$EUID")
    mkdir -p "$folders"/{old{1..600},used{1..40},new{1..40}}
    touch "$folders"/used{1..40}/last_accessed
    touch -d '8 days ago' "$folders"/old{1..300}/last_accessed "$folders"/{old,used}*/
    in_libkiln 0 get kernel=k run=3
    count() { find "$folders" -maxdepth 1 -name "$1*" | wc -l; }
    (($(count old) <= 512)) || fail "$(count old) old folders are left"
    equal "$(count used) $(count new)" '40 40'
}

use_small_cache() {
    build_k
    mkdir cache && mount -t tmpfs -o size=16m tmpfs cache
    export POCL_CACHE_DIR=$WORK/cache KILN_LOG=1
    head -c 17M /dev/zero >cache/full 2>/dev/null || true
    in_libkiln 1 get
    has err "cannot be written to PoCL's cache, $WORK/cache: No space left on device"
    rm cache/full
    mount -o remount,noexec cache
    in_libkiln 1 get
    has err "PoCL's cache, $WORK/cache, is mounted noexec"

    # That is no fault of the binary's, so the local cache keeps it.
    mount -o remount,exec cache
    local cached=(env KILN_BUNDLE= "KILN_CACHE_DIR=$WORK/local")
    "${cached[@]}" "$STEPS" kiln=a.cl
    "${cached[@]}" kiln cache finish
    cksum local/*.kiln >before
    mount -o remount,noexec cache
    "${cached[@]}" "$STEPS" kiln=a.cl 2>err
    "${cached[@]}" env "OPENCL_LAYERS=$BUILD/lib/libkiln-layer.so" "$STEPS" source=a.cl 2>>err
    equal "$(grep -c 'miss.*noexec.*built from source' err)" 2
    equal "$(cksum local/*.kiln)" "$(<before)"

    # Once its files are there it needs no writing, until there is a new shape.
    mount -o remount,exec cache
    in_libkiln 0 get kernel=k run=3
    mount -o remount,ro cache
    in_libkiln 1 get kernel=k run=8 run=3 run=4
    printed 108 103 run:-5
}

test_a_cache_that_cannot_hold_code_is_named() {
    local private=(unshare --mount --map-root-user)
    "${private[@]}" mount -t tmpfs tmpfs "$TMPDIR" || skip 'a small file system cannot be mounted here'
    mkdir inner && cd inner || exit
    "${private[@]}" bash -c 'source "$ROOT/tests/harness.sh"; source "$1"; use_small_cache' \
        test "${BASH_SOURCE[0]}"
}

test_each_program_has_its_own_variables_and_their_code_can_be_lost() {
    echo 'global int count = 40; kernel void k(global int *o) { o[0] = ++count; }' >a.cl
    export POCL_EXTRA_BUILD_FLAGS=-cl-std=CL3.0 KILN_BUNDLE=$PWD/a.kiln
    local life=(get kernel=k run=1 run=1 get kernel=k run=1) plain
    plain=$("$STEPS" "${life[@]/get/source=a.cl}" 2>/dev/null | xargs) ||
        skip 'this PoCL has no program-scope variables'
    kiln build -q a.cl -o a.kiln
    fresh_driver_cache
    served_as "$plain" "${life[@]}"
    in_libkiln 0 get kernel=k queue=1 "$LOSE" go
    printed 41
    kiln merge a.kiln -o bare.kiln --no-source
    KILN_BUNDLE=$PWD/bare.kiln fails_loudly queue=1 "$LOSE" go
}
