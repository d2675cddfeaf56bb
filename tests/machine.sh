# shellcheck shell=bash
# For whatever writes to /etc/OpenCL, /var/cache/kiln and the folders of installed bundles.

# shellcheck disable=SC2034 # the suites use them
PREFIX=/usr/local/share/prefix BUNDLES=/usr/share/kiln/bundles STORE=/var/cache/kiln

# Hides those folders behind empty ones, and installs the build and the fake driver under PREFIX,
# where every user can read them. Only for a process in a mount namespace of its own. TEST_LOADER may
# name a library to take the place of the system's loader.
mount_private_machine() {
    local folder
    for folder in /etc/OpenCL /var/cache /usr/local/share; do
        mount -t tmpfs -o mode=755 tmpfs "$folder"
    done
    mkdir -p "$PREFIX"/{bin,lib,.upper,.work} /etc/OpenCL/vendors
    mount -t overlay -o "lowerdir=/usr/share,upperdir=$PREFIX/.upper,workdir=$PREFIX/.work" overlay /usr/share
    rm -rf /usr/share/kiln
    mkdir -p "$BUNDLES" /usr/local/share/kiln/bundles
    cp "$BUILD"/bin/kiln "$BUILD"/tests/{client,ask} "$PREFIX/bin"
    cp "$BUILD"/lib/libkiln-{layer,machine,record}.so "$BUILD/tests/libfake.so" "$ROOT/tests/leaks.supp" "$PREFIX/lib"
    [[ ! -d $BUILD/system/lib ]] || cp -L "$BUILD"/system/lib/* "$PREFIX/lib"
    chmod -R a+rX,go-w "$PREFIX"/{bin,lib}
    if [[ -n ${TEST_LOADER:-} ]]; then
        install -m 644 "$TEST_LOADER" "$PREFIX/.loader"
        mount --bind "$PREFIX/.loader" "$(cc -print-file-name=libOpenCL.so.1)"
    fi
    echo "$PREFIX/lib/libfake.so" >/etc/OpenCL/vendors/fake.icd
    export PATH=$PREFIX/bin:$PATH LSAN_OPTIONS=${LSAN_OPTIONS:-}:suppressions=$PREFIX/lib/leaks.supp
    unset KILN_MACHINE OCL_ICD_VENDORS
    export KILN_LEARN=0 # a miss stays a miss, and starts no job
}

# A test's first line: starts that test again on a private machine.
private_machine() {
    umask 022
    if [[ -n ${TEST_PRIVATE_MACHINE:-} ]]; then
        mount_private_machine
        chmod 755 .
        return
    fi
    if ((EUID)) || ! unshare -m true; then
        skip 'this needs root, and a mount namespace'
    fi
    grep -qw overlay /proc/filesystems || skip 'this kernel has no overlay file system'
    rmdir "$TMPDIR"
    # shellcheck disable=SC2016 # the inner shell expands them
    TEST_PRIVATE_MACHINE=1 exec unshare -m bash -c 'source "$ROOT/tests/harness.sh"; source "$1"; "$2"' \
        test "${BASH_SOURCE[1]}" "${FUNCNAME[1]}"
}

as_user() {
    setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

# install_bundle NAME NUMBER: NAME.cl gives that answer, and is installed as a source-only bundle.
install_bundle() {
    echo "kernel void answer(global int *out) { out[0] = $2; }" >"$1.cl"
    kiln build -q "$1.cl" --source-only -o "$BUNDLES/$1.kiln" 2>/dev/null
}
