# shellcheck shell=bash
# The commands and links of the manual.

# follows PAGE: runs its `sh` blocks in the example project. Folders of the system are moved to here.
follows() {
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'this build has a sanitizer'
    mkdir build && cp -a "$BUILD"/{bin,examples,lib,libdir,obj} build
    make -s -C "$ROOT" BUILD="$WORK/build" PREFIX="$WORK/usr" MANDIR= install
    export PATH=$WORK/usr/bin:$PATH PKG_CONFIG_PATH=$WORK/usr/lib/pkgconfig HOME=$WORK \
        LD_LIBRARY_PATH=$WORK/usr/lib
    cp -r usr/share/doc/kiln/example project
    # A failure that the page lets pass must show here.
    awk '/^```/ { inside = $0 == "```sh"; next } inside' "$ROOT/docs/$1.md" |
        sed -E "s,/usr/share/|/var/cache/,$WORK&,g; s,/dev/shm,$WORK,; s, \|\| true$,," >page.sh
    cd project || exit
    expect 0 bash -e ../page.sh
    cd "$WORK" || exit
}

test_authors() {
    command -v cmake || skip 'cmake is not installed'
    follows authors
    equal "$(grep -c '1024 of 1024' out)" 3
}

test_packagers() {
    follows packagers
    has out ': hit'
}

test_device_makers() {
    command -v parallel || skip 'GNU Parallel is not installed'
    follows device-makers
    has out '1024 of 1024'
    equal "$(grep -c '2 of 2 variants have a binary' out)" 2
}

test_every_link_leads_somewhere() {
    for page in "$ROOT"/README.md "$ROOT"/docs/*.md; do
        while IFS='#' read -r file heading; do
            file=${page%/*}/${file:-${page##*/}}
            [[ -e $file ]] || fail "$page links to $file"
            [[ -z $heading ]] || grep -qix "##* ${heading//-/.}" "$file" || fail "$file has no #$heading"
        done < <(grep -oP '\]\(\K[^):]+(?=\))' "$page")
    done
}
