# shellcheck shell=bash
# A finished PoCL binary has no bitcode, so PoCL cannot make up for anything. Whatever happens to its
# files, and whatever is asked of its program, there is a right result or a miss.
# TEST_VENDORS=FOLDER runs these on another version of PoCL.
# shellcheck disable=SC2016 # the shells of the sh= steps expand their variables
STEPS=$BUILD/tests/steps
ulimit -c 0

# A step that sets $own to the folder that the program's code is in.
OWN='own=$(sed -n "s|^[^/]*\(/.*\)/kiln.lock$|\1|p" /proc/$PPID/maps); test -d "$own" &&'
# The same for the absolute path of each file that the program has loaded a kernel from.
LOADED='sed -n "s|^[^/]*\(/.*/k\.so\)$|\1|p" /proc/$PPID/maps | sort -u >loaded'

# build_k [TEXT]: a.kiln, whose kernel k gives 100 + its local size, and has code of its own for 8.
build_k() {
    printf '%s\n' 'kernel void k(global int *o) { o[0] = 100 + get_local_size(0); }' \
        "${1:-}" >a.cl
    echo 'programs: [{source: a.cl, launches: [{kernel: k, global: [8], local: [8]}]}]' >kiln.yaml
    kiln build -q . -o a.kiln
    export KILN_BUNDLE=$PWD/a.kiln
}

printed() {
    equal "$(paste -sd ' ' "$WORK/out")" "$*"
}

# served_as EXPECTED STEP...: in libkiln and in the layer, with no compiler. `get` gets the program.
served_as() {
    local expected=$1 steps=("${@:2}") linker=(env "PATH=$WORK/no-linker")
    if [[ ! -d $WORK/no-linker ]]; then
        mkdir "$WORK/no-linker"
        ln -s "$(command -v rm)" "$(command -v sed)" "$(command -v find)" "$(command -v sort)" "$WORK/no-linker"
    fi
    KILN_STRICT=1 expect 0 "${linker[@]}" "$STEPS" "${steps[@]/#get/kiln=$WORK/a.cl}"
    printed "$expected"
    expect 0 kiln run --strict "$KILN_BUNDLE" -- "${linker[@]}" "$STEPS" "${steps[@]/#get/source=$WORK/a.cl}"
    printed "$expected"
}

code_survives_deletion() {
    local deletion
    for deletion in 'find "$POCL_CACHE_DIR" -mindepth 1 -delete' 'rm -r "$POCL_CACHE_DIR"' \
        "$OWN"' rm -r "$own"' "$OWN"' find "$own" -name "*.so" -delete'; do
        served_as '108 103 108' get kernel=k "sh=$deletion" run=8 "sh=$deletion" run=3 run=8
    done
}

test_code_stays_whatever_happens_to_files_and_processes() {
    local long
    long=k$(printf 'x%.0s' {1..200})
    build_k "kernel void ${long}1(global int *o) { o[0] = 1; }
        kernel void ${long}2(global int *o) { o[0] = 2; }
        kernel void K(global int *o) { o[0] = 3; }
        kernel void größe(global int *o) { o[0] = 4; }"
    served_as '1 2 3 4 101' get 'sh=rm -r "$POCL_CACHE_DIR"' "kernel=${long}1" run=1 \
        "kernel=${long}2" run=1 kernel=K run=1 kernel=größe run=1 kernel=k run=1
    code_survives_deletion
    served_as 103 get kernel=k queue=3 'sh=rm -rf "$POCL_CACHE_DIR"/*' go

    # The code of a declared launch is its own, and the rest is generic.
    served_as '108 103' get kernel=k run=8 run=3 "sh=$LOADED"
    has loaded /k/8-1-1-goffs0-smallgrid/k.so
    has loaded /k/0-0-0/k.so

    # With its cache off, PoCL deletes a program's folder when it is released.
    POCL_KERNEL_CACHE=0 expect 0 kiln run --strict a.kiln -- "$STEPS" source=a.cl source=a.cl \
        kernel=k queue=3 swap release go source=a.cl kernel=k run=4
    printed 103 104

    # Neither another run, nor a child or a parent that exits, takes the code away.
    served_as 103 get kernel=k closefrom queue=3 "sh=$STEPS kiln=a.cl" child go
    equal "$("$STEPS" kiln=a.cl daemon "sh=$OWN"' cd "$own"/0 && echo k/0*/*')" k/0-0-0/k.so

    # A cache that is too deep for the way by the root, and one that moves with the working folder.
    POCL_CACHE_DIR=$WORK/1/2/3/4/5/6 code_survives_deletion
    equal "$(find 1 -name '.kiln*')" ''
    mkdir elsewhere
    POCL_CACHE_DIR=relative served_as '108 103' get kernel=k run=8 cd=elsewhere run=3
}

# reads_back_safely STEP...: they save `own`, which needs no Kiln to run and to be asked for again.
reads_back_safely() {
    rm -f own
    served_as 108 "$@" kernel=k run=8
    fresh_driver_cache
    expect 0 "$STEPS" binary=own save=again kernel=k run=8 run=3
    printed 108 103
    cmp own again
}

test_a_program_can_be_asked_anything() {
    build_k
    cp a.kiln first.kiln
    kiln build -q --force . -o a.kiln
    cmp a.kiln first.kiln
    reads_back_safely get close save=own
    # Under the layer it is finished again.
    expect 0 without_compiler kiln run a.kiln -- "$STEPS" binary=own save=again kernel=k run=3
    printed 103
    cmp own again

    expect 0 "$STEPS" kiln=a.cl close rebuild kernel=k run=3
    printed rebuild:-59 103
    local multiple
    multiple=$("$STEPS" source=a.cl kernel=k multiple)
    served_as "$multiple" get kernel=k multiple
    equal "$("$STEPS" binary=own kernel=k multiple)" "$multiple"

    "$BUILD/tests/drop_spares" first.kiln a.kiln
    reads_back_safely get close save=own
}

# In a mount namespace of its own, so that the folders in memory are this test's alone.
use_private_places() {
    mount -t tmpfs -o size=4m tmpfs /dev/shm
    build_k
    mkdir cache && mount -t tmpfs -o size=4m tmpfs cache
    export POCL_CACHE_DIR=$WORK/cache
    local run=(env KILN_STRICT=1 "$STEPS" kiln=a.cl kernel=k run=3)
    left() { find /dev/shm cache -maxdepth 1 -name '.kiln*' -printf '%m '; }

    for memory in exec noexec; do
        mount -o remount,$memory /dev/shm
        for _ in 1 2 3; do
            expect 137 "${run[@]}" kill
            equal "$(left)" '700 '
        done
        # A launch that is still under way at exit keeps its code.
        expect 0 "${run[@]}" start=5
        expect 0 "${run[@]}" 'sh=sleep 0.05'
        equal "$(left)" ''
    done

    # Memory is no use now. With a cache that is full too, or not executable, there is no hit.
    head -c 8M /dev/zero >cache/full 2>/dev/null || true
    KILN_LOG=1 expect 1 "${run[@]}"
    has err 'no place to run its code from'
    rm cache/full
    mount -o remount,noexec cache
    KILN_LOG=1 expect 1 "${run[@]}"
    has err 'no place to run its code from'
    equal "$(left)" ''

    mount -o remount,exec /dev/shm
    mount -o remount,ro cache
    expect 0 "${run[@]}"
    printed 103

    # PoCL unpacks a binary that has its bitcode, and does not say so when it fails.
    mount -o remount,rw,exec cache
    POCL_CACHE_DIR=$WORK/other kiln build -q . -o a.kiln --keep-ir
    head -c 8M /dev/zero >cache/full 2>/dev/null || true
    KILN_LOG=1 expect 1 "${run[@]}"
    has err 'no place to run its code from'
}

test_folders_are_private_and_do_not_pile_up() {
    local private=(unshare --mount --map-root-user)
    "${private[@]}" mount -t tmpfs tmpfs "$TMPDIR" || skip 'a small file system cannot be mounted here'
    mkdir inner && cd inner || exit
    "${private[@]}" bash -c 'source "$ROOT/tests/harness.sh"; source "$1"; use_private_places' \
        test "${BASH_SOURCE[0]}"
}
