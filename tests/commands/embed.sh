# shellcheck shell=bash
# `kiln embed`. The install suite runs a kernel from an embedded bundle.

# shellcheck source=tests/fleet.sh
source "$ROOT/tests/fleet.sh"

start() {
    make_library
    kiln build --source-only lib -o "$1"
    cat >dump.c <<'END'
#include "app.h"
#include <stdio.h>
int main(void) { return fwrite(NAME, 1, SIZE, stdout) != SIZE; }
END
}

test_the_linked_bytes_are_the_bundle() {
    folder=$'Jörg "quoted" \\ ??/ 100%\n*/'
    mkdir -p "$folder"
    start "$folder/2 app.kiln"
    kiln embed "$folder/2 app.kiln" -o app.c --header app.h
    mkdir elsewhere && cd elsewhere || exit
    name=bundle_2_app_kiln
    for compiler in 'cc -std=c99 -pedantic' 'clang -pedantic' 'c++ -x c++ -pedantic' 'clang++ -x c++ -pedantic'; do
        command -v "${compiler%% *}" || continue
        $compiler -Wall -Wextra -Werror -c ../app.c
        cc -DNAME=$name -DSIZE=${name}_size ../dump.c app.o -o dump
        ./dump | cmp - "../$folder/2 app.kiln"
    done
    readelf -lW dump | grep 'GNU_STACK.* RW '
}

# A compiler cache hashes the preprocessed text, and distcc compiles it on another machine.
test_the_preprocessed_text_is_all_that_the_compiler_needs() {
    start app.kiln
    for step in 10 20; do
        echo "#define STEP $step" >lib/include/step.h
        kiln build --source-only lib -o app.kiln
        kiln embed app.kiln -o app.c --name mine --header app.h
        cc -E app.c -o $step.i
        mv app.kiln $step.kiln
    done
    for step in 10 20; do
        cc -DNAME=mine -DSIZE=mine_size dump.c $step.i -o dump
        ./dump | cmp - $step.kiln
    done
}

test_megabytes_of_any_bytes_survive() {
    use_fake_driver
    echo 'kernel void k(void) {}' >k.cl
    start app.kiln
    FAKE_PAD=4000000 kiln build -q k.cl -o big.kiln --level 1
    kiln embed big.kiln -o app.c --name mine --header app.h
    cc -trigraphs -DNAME=mine -DSIZE=mine_size dump.c app.c -o dump
    ./dump | cmp - big.kiln
}

test_it_is_hidden_and_archived_as_any_array_is() {
    start app.kiln
    kiln embed app.kiln -o app.c --name mine --header app.h
    cc -shared -fPIC app.c -o shown.so
    cc -shared -fPIC -fvisibility=hidden app.c -o hidden.so
    equal "$(nm -D shown.so | grep -c mine) $(nm -D hidden.so | grep -c mine)" '2 0'
    command -v gcc-ar || skip 'gcc-ar is not installed'
    gcc -O2 -flto -c app.c
    gcc-ar rcs libapp.a app.o
    gcc -O2 -flto -DNAME=mine -DSIZE=mine_size dump.c libapp.a -o dump
    ./dump | cmp - app.kiln
}

test_mistakes_are_named() {
    start app.kiln
    for name in 1x 'a b' 'a"' ''; do expect 2 kiln embed app.kiln -o app.c --name "$name"; done
    expect 2 kiln embed app.kiln -o app.kiln
    expect 1 kiln embed lib/sum.cl -o app.c
    truncate -s -1 app.kiln
    expect 1 kiln embed app.kiln -o app.c
    has err 'is damaged'
    has err 'bytes, and should have'
}
