# shellcheck shell=bash
# Installing and packaging. scripts/check-install also starts from the archive and from a clone.

# A private copy of the build, since another LIBDIR relinks the command.
start() {
    [[ $(nm "$BUILD/bin/kiln") != *__[at]san_init* ]] || skip 'this build has a sanitizer'
    mkdir build
    cp -a "$BUILD"/{bin,examples,lib,libdir,obj} build
}

kiln_make() {
    make -s -C "$ROOT" BUILD="$WORK/build" "$@"
}

test_projects_build_against_the_deb() {
    command -v dpkg-shlibdeps cmake || skip 'dpkg-dev or cmake is not installed'
    start
    DEB_BUILD_OPTIONS=noopt BUILD=$WORK/build "$ROOT/scripts/check-install" deb
}

test_uninstall_undoes_a_staged_install() {
    start
    variables=(DESTDIR="$WORK/my stage" PREFIX='/opt/R&D tools' LIBDIR='/opt/R&D tools/lib64')
    prefix="$WORK/my stage/opt/R&D tools"
    mkdir -p "$prefix/bin" && touch "$prefix/bin/other"
    (umask 077 && kiln_make install "${variables[@]}")
    equal "$(find "$prefix" -mindepth 2 -not -perm -004)" ''
    expect 1 grep -rlF "$WORK" "$prefix"/lib64/{pkgconfig,cmake}
    diff -r "$BUILD/amalgamation" "$prefix/share/kiln/amalgamation"
    readelf -d "$prefix/lib64/libkiln.so" | grep -F '[libkiln.so.0]'
    eval "set -- $(PKG_CONFIG_PATH=$prefix/lib64/pkgconfig pkg-config --libs kiln-tensor)"
    equal "$1 $2 $3" '-L/opt/R&D tools/lib64 -lkiln-tensor -lkiln'

    kiln_make uninstall "${variables[@]}"
    equal "$(find "$prefix" -not -type d -o -name '*kiln*')" "$prefix/bin/other"
}

test_a_static_example_runs_unprivileged_with_no_home() {
    start
    kiln_make install PREFIX="$WORK/usr"
    export PKG_CONFIG_PATH=$WORK/usr/lib/pkgconfig
    rm usr/lib/*.so*
    read -ra flags <<<"$(pkg-config --static --cflags --libs kiln)"
    cc usr/share/doc/kiln/example/saxpy.c "${flags[@]}" -o saxpy
    kiln build usr/share/doc/kiln/example/kernels -o saxpy.kiln -j1
    chmod 444 saxpy.kiln
    chmod 755 .
    mkdir -m 777 pocl
    user=()
    ((EUID)) || user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    expect 0 "${user[@]}" env -i PATH=/nonexistent OCL_ICD_VENDORS="$OCL_ICD_VENDORS" KILN_STRICT=1 \
        POCL_CACHE_DIR="$WORK/pocl" KILN_CACHE_DIR=/nonexistent/cache ./saxpy saxpy.kiln
    has out '1024 of 1024'
}

# With a linker that keeps every library that it is given.
test_only_the_usual_recipes_bring_the_loader() {
    command -v cmake || skip 'cmake is not installed'
    start
    kiln_make install PREFIX="$WORK/usr" MANDIR=
    export PKG_CONFIG_PATH=$WORK/usr/lib/pkgconfig LDFLAGS=-Wl,--no-as-needed
    printf '#include <kiln/tensor.h>\nint main(void) { kiln_context_release(0); kiln_close(0); }\n' >main.c
    for module in kiln-tensor kiln-tensor-only; do
        read -ra flags <<<"$(pkg-config --cflags --libs $module)"
        cc "$LDFLAGS" main.c "${flags[@]}" -o $module
    done
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(p C)
find_package(Kiln REQUIRED)
foreach(name tensor tensor_only)
  add_executable(${name} main.c)
  target_link_libraries(${name} Kiln::${name})
endforeach()
END
    cmake -B cmake -DCMAKE_PREFIX_PATH="$WORK/usr" && cmake --build cmake
    for program in kiln-tensor kiln-tensor-only cmake/tensor cmake/tensor_only; do
        LD_LIBRARY_PATH=usr/lib ldd $program >needed
        has needed libkiln.so
        if [[ $program == *only ]]; then lacks needed OpenCL; else has needed OpenCL; fi
    done
}

test_a_cxx_project_embeds_its_bundle_and_links_statically() {
    command -v cmake || skip 'cmake is not installed'
    start
    kiln_make install PREFIX="$WORK/usr" MANDIR=
    rm usr/lib/*.so*
    mkdir -p 'my app' && cd 'my app' || exit
    echo 'kernel void nothing(global int *out) {}' >nothing.cl
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(app CXX)
find_package(Kiln REQUIRED)
kiln_add_bundle(kernels nothing.cl EMBED app_bundle)
add_executable(app app.cpp)
target_link_libraries(app PRIVATE kernels Kiln::tensor_static)
END
    cat >app.cpp <<'END'
#include "app_bundle.h"
#include <kiln/tensor.h>
int main()
{
    kiln_context_options options = KILN_CONTEXT_OPTIONS_INIT;
    options.bundle = app_bundle;
    options.bundle_size = app_bundle_size;
    kiln_context *context;
    kiln_op *op;
    return kiln_context_create(&context, nullptr, &options, nullptr) ||
           kiln_op_create(&op, context, "nothing", nullptr, nullptr);
}
END
    expect 0 cmake -B built -DCMAKE_PREFIX_PATH="$WORK/usr"
    expect 0 cmake --build built
    rm built/kernels.kiln
    expect 0 without_compiler built/app
}

test_the_archive_holds_the_commit_and_its_two_files() {
    [[ -e $ROOT/.git ]] || skip 'this is not a git checkout'
    make -s -C "$ROOT" dist BUILD="$WORK"
    version=$(kiln --version | tr ' ' -)
    equal "$(tar -tf "$version.tar.gz" | sed "s|^$version/||" | grep -vE '/$|^$|^amalgamation/|^meson.build')" \
        "$(git -C "$ROOT" ls-tree -r --name-only HEAD)"
    tar -xf "$version.tar.gz"
    "$version/scripts/amalgamate" again
    diff -r again "$version/amalgamation"
    has "$version/meson.build" "version: '${version#kiln-}'"
}

commands() {
    kiln --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p'
}

test_manual_pages_have_every_option() {
    command -v groff || skip 'groff is not installed'
    for command in '' $(commands); do
        page=kiln${command:+-$command}.1
        "$ROOT/scripts/packaging/man-page" kiln "$page"
        expect 0 groff -man -ww -Tascii -P-cbou "$page"
        equal "$(cat err)" ''
        for option in $(kiln ${command:+"$command"} --help | grep -oe '--[a-z-]*'); do
            has out "$option"
        done
        [[ -z $command ]] || equal "$(grep -c '^\.TP' "$page")" "$(kiln "$command" --help | grep -c '^  \(-\|    --\)')"
    done
    "$ROOT/scripts/packaging/man-page" kiln kiln-device.1
    expect 0 groff -man -ww -Tascii -P-cbou kiln-device.1
    equal "$(<err)" ''
    equal "$(grep -c '^\.TP' kiln-device.1)" "$(kiln-device --help | grep -c '^  \(-\|    --\)')"
    equal "$(commands | sort)" "$(basename -s .c "$ROOT"/compiler/commands/*.c)"
}

test_completion_knows_commands_options_and_actions() {
    # shellcheck source=scripts/packaging/kiln.bash
    source "$ROOT/scripts/packaging/kiln.bash"
    completes() {
        COMP_WORDS=(kiln "$@") COMP_CWORD=$# COMPREPLY=()
        _kiln kiln "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[*]}"
    }
    equal "$(completes ex)" 'explain extract'
    equal "$(completes build lib --keep)" '--keep-ir --keep-going'
    equal "$(completes cache f)" finish
    equal "$(completes build '')" ''
    equal "$(completes run app.kiln -- ls --h)" ''
}
