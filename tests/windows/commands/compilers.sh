# shellcheck shell=bash
# Building the core for Windows.
# shellcheck source=tests/windows/common.sh
source "$ROOT/tests/windows/common.sh"

MINGW=x86_64-w64-mingw32

public_functions() {
    grep -o '^KILN_API [^(]*(' "$PRODUCT/include/kiln/kiln.h" | grep -o 'kiln_[a-z_]*($' | tr -d '(' | sort
}

exports() {
    "$MINGW-objdump" -p "$1" | sed -n '/Name Pointer\] Table/,/^$/s/^\t\[.*\] //p' | sort
}

test_the_libraries_show_only_the_header_and_need_only_the_system() {
    public_functions >public
    has public kiln_open
    diff public <(exports "$PRODUCT/bin/kiln-core.dll")
    diff public <("$MINGW-nm" -g --defined-only "$PRODUCT/lib/libkiln-core.a" | awk '$2 == "T" { print $3 }' | sort)
    equal "$("$MINGW-objdump" -p "$PRODUCT"/bin/* | sed -n 's/.*DLL Name: //p' | sort -u | xargs)" \
        'ADVAPI32.dll KERNEL32.dll SHELL32.dll msvcrt.dll'
}

test_the_manuals_example_builds_and_hits_with_no_dll_of_kilns() {
    # shellcheck source=tests/manual.sh
    source "$ROOT/tests/manual.sh"
    mkdir build && ln -s "$PRODUCT" build/windows && ln -s "$ROOT/runtime" .
    # It is made already, and other tests are using it.
    # shellcheck disable=SC2317 # the page calls it
    make() { command make -q -C "$ROOT" BUILD="$(dirname "$BUILD")" "$@"; }
    # shellcheck disable=SC2317 # `follow` calls it
    on_bat() {
        sed 's/\.exe//' "$1" >installer.sh
        # shellcheck source=/dev/null
        source installer.sh
    }
    kiln build -q runtime/examples/project/kernels --source-only -o sources.kiln
    follow devices 'Windows'
    ln -s "$ROOT/tests/windows/program" saxpy
    KILN_STRICT=1 expect 1 ./saxpy sources.kiln
    KILN_STRICT=1 expect 0 ./saxpy app.kiln
    has out '1024 of 1024 results are right'
}

test_cmake_builds_the_dll_and_kiln_device() {
    cmake -G Ninja -S "$ROOT/runtime" -B b -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER="$MINGW-gcc" \
        -DCMAKE_C_FLAGS='-Wall -Wextra -Werror' -DKILN_SHARED=ON -DCMAKE_FIND_ROOT_PATH="/usr/$MINGW" \
        -DOpenCL_INCLUDE_DIR="$PRODUCT/include" -DKILN_XXHASH_INCLUDE_DIR="$PRODUCT/include"
    cmake --build b
    diff <(public_functions) <(exports b/kiln-core.dll)
    cp "$BUILD"/tests/{OpenCL,fake}.dll "/usr/$MINGW/lib/zlib1.dll" b
    ln -s "$ROOT/tests/windows/program" b/kiln-device
    use_fake_driver
    sample
    kiln build -q lib --source-only -o a.kiln
    b/kiln-device a.kiln -o a.kiln
    equal "$(KILN_STRICT=1 ask a.kiln sum -DN=1)" '111 bundle none'
}

# On 32 bits OpenCL has another calling convention, and sizes are shorter than offsets.
test_it_is_plain_c_on_32_bits_and_on_arm() {
    for machine in i686 aarch64; do
        clang --target=$machine-w64-mingw32 -isystem "/usr/$MINGW/include" -isystem "$PRODUCT/include" \
            -std=c11 -fms-extensions -pedantic -Wall -Wextra -Wvla -Wpointer-arith -Wshorten-64-to-32 \
            -Werror -Wno-language-extension-token -D_UCRT -fsyntax-only "$BUILD"/../amalgamation/*.c
    done
}

test_no_file_but_the_systems_sees_windows_h() {
    "$MINGW-gcc" -std=c11 -isystem "$PRODUCT/include" -E -C "$BUILD/../amalgamation/kiln.c" >whole.i
    sed '/---- cache\/system\/pe.c ----/q' whole.i >before.i
    has whole.i /windows.h
    has before.i kiln_create_kernel
    equal "$(grep -cE '^# .*/(windows|unistd|pthread|dirent)\.h"' before.i || true)" 0
}

# Clang stands in for MSVC, whose words it knows. mingw-w64's C library runs the same sections.
test_msvc_has_a_way_to_run_a_function_at_start() {
    cat >start.c <<'END'
#include "cache/attributes.h"
static int status = 1;
KILN_MSVC_AT_START(prepare) { status = 0; }
int main(void) { return status; }
END
    clang --target=x86_64-pc-windows-msvc -O2 -Wall -Werror -I "$ROOT" -c start.c -o start.obj
    "$MINGW-gcc" start.obj -o start.exe
    ln -s "$ROOT/tests/windows/program" start
    ./start
}
