# shellcheck shell=bash
# Headers that macros name, that the driver supplies, or that an option forces.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"
# shellcheck source=tests/unmodified.sh
source "$ROOT/tests/unmodified.sh"

# A library whose matrix picks one of two headers.
flavoured_library() {
    use_fake_driver
    answer lib/k.cl V $'#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)\n#include TEXT(FLAVOUR.h)'
    sed -i s/answer/probe/ lib/k.cl
    echo '#define V 1' >lib/sweet.h
    echo '#define V 2' >lib/sour.h
    echo '#define V 3' >lib/salty.h
    echo 'programs: [{source: k.cl, matrix: {FLAVOUR: [sweet, sour]}}]' >lib/kiln.yaml
    kiln build -q lib -o app.kiln
}

flavours() {
    ask "$1" probe -DFLAVOUR=sweet probe -DFLAVOUR=sour | cut -d ' ' -f 1,2 | paste -sd ,
}

test_each_variant_gets_the_header_that_its_options_name() {
    flavoured_library
    equal "$(flavours app.kiln)" '1 bundle,2 bundle'
    equal "$(FAKE_DEVICES=Other flavours app.kiln)" '1 source,2 source'
    equal "$(ASK_KERNEL_PATH=lib flavours app.kiln)" '1 bundle,2 bundle'
    kiln verify app.kiln
    kiln extract app.kiln -o flat
    kiln build -q flat -o flat.kiln
    equal "$(flavours flat.kiln)" '1 bundle,2 bundle'
    kiln merge app.kiln flat.kiln -o merged.kiln
    equal "$(flavours merged.kiln)" '1 bundle,2 bundle'
    cd lib || exit
    kiln run --strict ../app.kiln -- "$CLIENT" source=k.cl options=-DFLAVOUR=sour build >../out
    lacks ../out failed
    echo '#define V 5' >sour.h
    kiln build -q . -o ../app.kiln
    equal "$(flavours ../app.kiln)" '1 bundle,5 bundle'
}

test_options_that_name_another_header_never_get_a_bundled_one() {
    flavoured_library
    equal "$(ask app.kiln probe '-DFLAVOUR=sour -DEXTRA')" '2 source unknown-variant'
    equal "$(ASK_KERNEL_PATH=lib ask app.kiln probe -DFLAVOUR=salty | cut -d ' ' -f 1,2)" '3 source'
    use_drivers pocl
    expect 1 ask app.kiln probe -DFLAVOUR=salty
    has err 'k.cl [-DFLAVOUR=salty] does not compile'
}

test_a_computed_include_is_recorded_and_served() {
    use_drivers rusticl
    answer k.cl V $'#ifdef __ENDIAN_LITTLE__\n#define N TEXT(DIR/a.h)\n#else\n#define N "b.h"\n#endif\n#include N'
    mkdir headers
    echo '#define V 7' >headers/a.h
    echo '#define V 8' >b.h
    local client=("$CLIENT" source=k.cl 'options=-D DIR=headers -D QUOTE(x)=#x -D TEXT(x)=QUOTE(x)' build run)
    prebuild "${client[@]}"
    served 1 0 "${client[@]}"
    printed 7
    echo '#define V 9' >headers/a.h
    fresh_driver_cache # which overlooks headers
    served 0 1 "${client[@]}"
    printed 9
}

test_the_compilers_own_header_and_a_forced_one() {
    use_drivers rusticl
    answer k.cl 'V + offsetof(struct pair, b)' $'#include <stddef.h>\nstruct pair { int a, b; };'
    echo '#define V 10' >first.h
    local client=("$CLIENT" source=k.cl 'options=-include first.h' build run)
    kiln build -q k.cl --options '-include first.h' -o app.kiln
    served 1 0 "${client[@]}"
    printed 14
    echo '#define V 20' >first.h
    fresh_driver_cache
    served 0 1 "${client[@]}"
    printed 24
}

test_a_driver_that_refuses_forced_includes_still_does() {
    use_drivers pocl
    answer k.cl V
    echo '#define V 10' >first.h
    kiln build -q k.cl --options '-include first.h' -o app.kiln
    served 0 1 "$CLIENT" source=k.cl 'options=-include first.h' build
    has out 'build failed: -43'
}

test_the_local_cache_keeps_no_binary_whose_header_kiln_did_not_see() {
    use_drivers pocl
    answer k.cl V '#include "site.h"'
    mkdir site
    export POCL_EXTRA_BUILD_FLAGS="-I$WORK/site" KILN_CACHE_DIR=$WORK/cache KILN_LEARN=0
    export OPENCL_LAYERS=$BUILD/lib/libkiln-layer.so
    for value in 1 2; do
        echo "#define V $value" >site/site.h
        equal "$("$CLIENT" source=k.cl build run)" $value
        kiln cache finish >/dev/null 2>&1 || true
    done
}

test_a_source_that_ends_in_nul_is_the_same_source() {
    use_fake_driver
    answer plain.cl 5
    { cat plain.cl && printf '\0'; } >terminated.ocl
    kiln build -q terminated.ocl -o app.kiln
    served 2 0 "$CLIENT" source=plain.cl build run source=terminated.ocl build run
    printed 5 5
}

# alike STEP...: the client prints with a finished local cache what it prints without Kiln.
alike() {
    local plain run
    plain=$("$CLIENT" "$@" 2>/dev/null | head -1)
    for run in first second; do
        fresh_driver_cache
        KILN_CACHE_DIR=$WORK/cache OPENCL_LAYERS=$BUILD/lib/libkiln-layer.so "$CLIENT" "$@" >out 2>err
        equal "$(head -1 out)" "$plain"
        [[ $run == second ]] || KILN_CACHE_DIR=$WORK/cache kiln cache finish >/dev/null 2>&1 || true
    done
}

# keyed COUNT STEP...: runs the client under the layer, where so many of its builds must have a key.
keyed() {
    KILN_LOG=1 KILN_CACHE_DIR=$WORK/cache OPENCL_LAYERS=$BUILD/lib/libkiln-layer.so expect 0 "$CLIENT" "${@:2}"
    equal "$(grep '^kiln: miss' err | grep -vc unkeyable)" "$1"
}

test_mesa_finds_its_own_headers_and_none_in_the_working_folder() {
    use_drivers rusticl
    answer asks.cl V $'#if __has_include("tgmath.h")\n#define V 3\n#else\n#define V 4\n#endif'
    mkdir own
    echo '#define EXIT_FAILURE 5' >own/stdlib.h
    answer moved.cl EXIT_FAILURE '#include <stdlib.h>'
    keyed 0 source=asks.cl build run source=moved.cl 'options=-I/usr/lib/../include -Iown' build run
    printed 3 5
    echo '#define V 6' >here.h
    answer here.cl V '#include <here.h>'
    keyed 0 source=here.cl build
    has out 'build failed'
    keyed 1 source=here.cl options=-I. build run
    printed 6
}

test_pocl_finds_a_header_in_its_cache_or_by_its_variable() {
    use_drivers pocl
    fresh_driver_cache
    mkdir site
    export POCL_EXTRA_BUILD_FLAGS=-I$WORK/site
    echo '#error in the working folder' >value.h
    echo '#include "value.h"' >includes.cl
    printf '#if __has_include(<site.h>)\n#error has it\n#else\n#error lacks it\n#endif\n' >asks.cl
    keyed 2 source=includes.cl build source=asks.cl build
    has out 'in the working folder'
    has out 'lacks it'
    echo '#error in the cache' >"$POCL_CACHE_DIR/value.h"
    touch site/site.h
    keyed 0 source=includes.cl build source=asks.cl build
    has out 'in the cache'
    has out 'has it'
}

test_a_build_that_fails_for_its_headers_is_never_served() {
    use_drivers rusticl
    echo '#define V 1' >value.h
    answer bad.cl V '#include "value.h" and more'
    keyed 0 source=bad.cl options=-Werror build
    has out 'build failed'
    expect 0 kiln record -o kernels -- "$CLIENT" source=bad.cl options=-Werror build options= build
    lacks kernels/kiln.yaml Werror
    expect 1 kiln build bad.cl --source-only --options -Werror -o bad.kiln
    has err 'bad.cl:1: tokens after the name in an #include, where warnings are errors'
    kiln build -q bad.cl --source-only -o bad.kiln
}

# This driver refuses what Kiln's normal form drops, as another might what flattening drops.
test_a_build_that_was_seen_to_fail_gets_no_binary_whatever_the_cause() {
    use_fake_driver
    answer k.cl 5
    local client=("$CLIENT" source=k.cl options=-Irefused build run)
    export FAKE_FAULTS=build:fail:-Irefused KILN_CACHE_DIR=$WORK/cache
    alike "${client[@]:1}"
    has out 'build failed'
    expect 0 kiln record -o kernels -- "${client[@]}" options=-DOTHER build
    has err 'it fails, but would build'
    lacks kernels/kiln.yaml may_fail

    unset FAKE_FAULTS
    alike "${client[@]:1}"
    KILN_STRICT=1 OPENCL_LAYERS=$BUILD/lib/libkiln-layer.so expect 0 "${client[@]}"
    printed 5
}

test_a_stale_binary_from_the_drivers_own_cache_is_not_kept() {
    use_drivers rusticl
    answer k.cl V '#include "value.h"'
    export KILN_CACHE_DIR=$WORK/cache OPENCL_LAYERS=$BUILD/lib/libkiln-layer.so
    for value in 1 2; do
        echo "#define V $value" >value.h
        "$CLIENT" source=k.cl build
    done
    fresh_driver_cache
    equal "$("$CLIENT" source=k.cl build run)" 2
}

test_a_binary_with_headers_is_cached_only_where_the_drivers_cache_notices_them() {
    prebuilt_client
    echo '#define V 6' >here.h
    answer here.cl V '#include <here.h>'
    export FAKE_PLATFORM='NVIDIA CUDA' KILN_CACHE_DIR=$WORK/cache
    for case in '570.1 0 1' '580.1 1 0'; do
        read -r version hits misses <<<"$case"
        FAKE_VERSION=$version served 0 1 "$CLIENT" source=here.cl build run
        FAKE_VERSION=$version served "$hits" "$misses" "$CLIENT" source=here.cl build run
        printed 6
    done
}
