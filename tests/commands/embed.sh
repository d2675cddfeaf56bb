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
    for compiler in 'cc -std=c99 -pedantic' 'cc -O2 -flto' clang; do
        command -v "${compiler%% *}" || continue
        $compiler -Wall -Wextra -Werror -DNAME=$name -DSIZE=${name}_size ../dump.c ../app.c -o dump
        ./dump | cmp - "../$folder/2 app.kiln"
    done
    readelf -lW dump | grep 'GNU_STACK.* RW '
}

test_a_changed_bundle_changes_the_text() {
    start app.kiln
    kiln embed app.kiln -o old.c --name mine
    echo '#define STEP 20' >lib/include/step.h
    kiln build --source-only lib -o app.kiln
    kiln embed app.kiln -o new.c --name mine
    expect 1 cmp old.c new.c
    # A stale text still gives the whole of the bundle as it is now.
    kiln embed app.kiln -o new.c --name mine --header app.h
    echo >>app.kiln
    cc -DNAME=mine -DSIZE=mine_size dump.c old.c -o dump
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
