# shellcheck shell=bash
# A driver is known by what its files hold, wherever they lie and whatever their times.
# shellcheck source=tests/fleet.sh
source "$ROOT/tests/fleet.sh"

# use_prefix FOLDER: the copy of the fake driver that install_driver put there.
use_prefix() {
    echo "$WORK/$1/lib/libvendor.so" >"$OCL_ICD_VENDORS/fake.icd"
}

# install_driver FOLDER
install_driver() {
    use_fake_driver
    mkdir -p "$1/lib"
    cp "$BUILD/tests/libfake.so" "$1/lib/libvendor.so"
    use_prefix "$1"
}

# make_compiler FILE BYTES [LINKER-OPTION]: a library whose only contents are that many zeros and a 1.
make_compiler() {
    echo "const char table[$2] = {1};" | cc -shared -x c - -o "$1" "-Wl,${3:---build-id}"
}

# poke FILE OFFSET [TIME]: changes one byte, and keeps the file's size and, unless given, its time.
poke() {
    touch -r "$1" "$WORK/.time"
    printf '\177' | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
    if (($# > 2)); then touch -d "$3" "$1"; else touch -r "$WORK/.time" "$1"; fi
}

# blames BUNDLE FILE: a program and `kiln explain` both miss, and name that file.
blames() {
    KILN_LOG=1 expect 0 ask "$1" sum -DN=1
    equal "$(cat out)" '11 source other-target'
    has err "$2 is not the one"
    expect 1 kiln explain "$1"
    has out "$2 is not the one"
}

# bytes_read FILE COMMAND...: how much of that file the command reads.
bytes_read() {
    strace -f -o "$WORK/.calls" -e trace=pread64,read -P "$1" "${@:2}" >/dev/null
    awk '/= [0-9]+$/ { sum += $NF } END { print sum + 0 }' "$WORK/.calls"
}

test_two_builds_of_a_driver_are_two_targets() {
    install_driver one
    make_library
    kiln build -q lib -o one.kiln
    cp -r one moved && mv moved/lib/libvendor.so moved/lib/librenamed.so
    echo "$WORK/moved/lib/librenamed.so" >"$OCL_ICD_VENDORS/fake.icd"
    serves one.kiln
    equal "$(builds kiln build -q lib -o one.kiln)" 0
    lacks one.kiln "$WORK"

    cp -a one two && use_prefix two
    poke two/lib/libvendor.so $(($(stat -c %s two/lib/libvendor.so) - 1)) # which no loader reads
    blames one.kiln libvendor.so
    cp one.kiln two.kiln
    equal "$(builds kiln build -q lib -o two.kiln --prune)" 5
    kiln merge one.kiln two.kiln -o both.kiln >/dev/null
    kiln verify both.kiln >/dev/null
    equal "$(kiln list both.kiln --json | jq '[.targets[].driver_files[0].key] | unique | length')" 2
    for origin in source cache; do
        for prefix in one two; do
            use_prefix $prefix
            serves both.kiln
            equal "$(KILN_CACHE_DIR=$WORK/cache ask both.kiln sum -DN=9 | cut -d' ' -f1,2)" "19 $origin"
        done
    done
}

test_what_else_a_program_has_loaded_does_not_count() {
    install_driver one
    make_library
    kiln build -q lib -o a.kiln
    make_compiler one/lib/libplugin.so 10
    under_sanitizer || LD_PRELOAD=$WORK/one/lib/libplugin.so serves a.kiln
    cp "$BUILD/tests/libfake.so" other.so && echo >>other.so
    echo "$WORK/other.so" >"$OCL_ICD_VENDORS/other.icd"
    kiln explain a.kiln >out || true
    equal "$(grep -c ': hit$' out) $(grep -c ': miss' out)" '1 1'
}

test_a_library_that_the_build_loads_counts() {
    install_driver one
    make_library
    make_compiler one/lib/libcompiler.so 5000000
    export FAKE_COMPILER=$WORK/one/lib/libcompiler.so FAKE_PLATFORM=AMD
    kiln build -q lib -o a.kiln
    cp -r one moved && use_prefix moved
    export FAKE_COMPILER=$WORK/moved/lib/libcompiler.so
    serves a.kiln
    make_compiler moved/lib/libcompiler.so 5000000 --build-id=0x1234
    blames a.kiln libcompiler.so
    equal "$(builds kiln build -q lib -o a.kiln)" 5
    serves a.kiln

    # A program's own cache, on a driver that Kiln does not know.
    unset FAKE_PLATFORM
    export KILN_CACHE_DIR=$WORK/cache
    for outcomes in 'source cache' 'source cache'; do
        equal "$(for _ in 1 2; do ask a.kiln sum -DN=9 | cut -d' ' -f2; done | xargs)" "$outcomes"
        make_compiler moved/lib/libcompiler.so 10
    done
}

test_a_listed_library_is_the_same_whether_loaded_or_not() {
    install_driver one
    make_library
    export FAKE_PLATFORM=AMD FAKE_COMPILER=$WORK/one/lib/libamd_comgr.so.3
    export KILN_CACHE_DIR=$WORK/cache
    local bytes option
    for bytes in 10 5000000; do
        for option in --build-id --build-id=none; do
            make_compiler "$FAKE_COMPILER" $bytes $option
            [[ ! -e a.kiln ]] || blames a.kiln libamd_comgr.so.3
            kiln build -q lib -o a.kiln --prune
            serves a.kiln
            under_sanitizer || LD_PRELOAD=$FAKE_COMPILER serves a.kiln
            rm -rf cache
        done
    done
}

test_a_large_file_is_hashed_only_in_doubt() {
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'a sanitizer does not run under strace'
    install_driver one
    make_library
    export FAKE_PLATFORM=rusticl FAKE_MESA=1
    local data=$WORK/one/share/clc/spirv64-mesa3d-.spv size=6000000
    local program=("$BUILD/tests/ask" a.kiln sum -DN=1 sum -DN=2)
    mkdir -p "${data%/*}" && truncate -s $size "$data" && touch -d '2020-01-01 00:00:00.5' "$data"
    kiln build -q lib -o a.kiln
    local sampled
    sampled=$(bytes_read "$data" "${program[@]}")
    ((sampled > 0 && sampled < 50000)) || fail "it read $sampled bytes"
    touch -d '2020-01-01 00:00:00' "$data" # as an image has it
    equal "$(bytes_read "$data" "${program[@]}")" "$sampled"

    touch "$data"
    serves a.kiln
    equal "$(bytes_read "$data" "${program[@]}")" $((sampled + size))
    equal "$(builds kiln build -q lib -o a.kiln)" 0
    equal "$(bytes_read "$data" "${program[@]}")" "$sampled"

    poke "$data" 1000000 @1
    blames a.kiln spirv64-mesa3d-.spv
    equal "$(builds kiln build -q lib -o a.kiln)" 10 # each of the 5 once more, for its warnings
    serves a.kiln
    poke "$data" 1000001 @1
    blames a.kiln spirv64-mesa3d-.spv
    touch -d '2009-01-01 UTC' "$data" && kiln build -q lib -o a.kiln # as on Android
    poke "$data" 1000003
    blames a.kiln spirv64-mesa3d-.spv

    touch "$data" && kiln build -q lib -o a.kiln
    poke "$data" 1000002
    equal "$(builds kiln build -q lib -o a.kiln)" 10
}

test_a_header_of_pocl_counts_under_any_prefix() {
    local library
    library=$(cc -print-file-name=libpocl.so.2)
    [[ -d /usr/share/pocl/include && -d ${library%/*}/pocl ]] || skip "this is not Debian's PoCL"
    use_drivers whole-pocl
    mkdir -p own/lib/cpu own/share/pocl
    cp -rL "$library" "${library%/*}/pocl" own/lib/cpu
    cp -r /usr/share/pocl/include own/share/pocl
    ln -s /usr/share/pocl/*.bc own/share/pocl
    printf '#ifndef GAIN\n#define GAIN 3\n#endif\nkernel void k(global int *o) { *o = GAIN; }' >k.cl
    kiln build -q k.cl -o a.kiln
    echo "$WORK/own/lib/cpu/libpocl.so.2" >"$OCL_ICD_VENDORS/pocl.icd"
    equal "$(ask a.kiln k '')" '3 bundle none'
    echo '#define GAIN 8' >>own/share/pocl/include/_builtin_renames.h
    equal "$(KILN_LOG=1 ask a.kiln k '' 2>err)" '8 source other-target'
    has err '_builtin_renames.h is not the one'
}

test_what_an_earlier_release_built_hits_but_is_not_reused() {
    install_driver one
    echo >>one/lib/libvendor.so
    kiln merge "$ROOT/tests/golden/v1.kiln" -o old.kiln >/dev/null
    equal "$(ask old.kiln sum -DN=1)" '111 bundle none'
    expect 0 kiln explain old.kiln sum -DN=1
    lacks out family
    (($(builds kiln build -q old.kiln -o old.kiln) > 0))
    equal "$(kiln list old.kiln --json | jq -c '[.targets[].driver_files[0].name]')" '["libvendor.so"]'

    kiln build -q "$ROOT/tests/golden/v1-no-source.kiln" -o closed.kiln
    equal "$(ask closed.kiln sum -DN=1)" '111 bundle none'

    install -d -m 700 cache && install -m 600 "$ROOT"/tests/golden/v1-cache/* cache
    local before=(cache/*)
    equal "$(KILN_CACHE_DIR=$WORK/cache builds kiln cache finish -q)" 1
    [[ ! -e ${before[0]} ]]
    equal "$(find cache -name '*.kiln' | wc -l)" 1
}

test_spacing_and_order_of_extensions_do_not_count() {
    use_fake_driver
    make_library
    export FAKE_PLATFORM='NVIDIA CUDA' FAKE_CAPABILITY=86
    for target in here nvidia:sm_86; do
        FAKE_EXTENSIONS=' cl_z cl_m  cl_a cl_m ' kiln build -q lib --target $target -o a.kiln --prune 2>/dev/null
        FAKE_EXTENSIONS=$'cl_a\tcl_z cl_m' serves a.kiln
        FAKE_EXTENSIONS='cl_m cl_a' expect 1 kiln explain a.kiln
        has out 'extensions differ here: -cl_z'
    done
}
