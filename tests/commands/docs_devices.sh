# shellcheck shell=bash disable=SC2016,SC2317 # stand-ins expand single quotes, and `follow` calls on_*
# docs/devices.md, as its reader follows it. tests/windows/commands/compilers.sh has its part on Windows.
# shellcheck source=tests/manual.sh
source "$ROOT/tests/manual.sh"

RIGHT='1024 of 1024 results are right'
export -n BUILD # the reader's clone has a build of its own

test_a_warm_up_then_boards() {
    command -v zstd || skip 'zstd is not installed'
    unoptimised_pocl
    reader_at_home
    on_c() {
        sed 's/kiln_open(&runtime, path, .*)/!(runtime = start(context, device))/' saxpy.c |
            cat <(printf '#include <%s.h>\n' kiln/kiln stdio) "$1" - >warm.c
    }
    follow devices 'Warm up'
    # shellcheck disable=SC2046 # it gives several words
    cc -Wall -Werror -DCL_TARGET_OPENCL_VERSION=120 warm.c $(pkg-config --cflags --libs kiln) -o warm
    equal "$(./warm | tail -n 2 | paste -sd,)" "2 of 2,$RIGHT"
    equal "$(KILN_CACHE_DIR=~/.cache/kiln without_compiler ./warm)" "$RIGHT"

    follow devices 'Build on the device' 'A fleet of boards' 'Small updates' 'Leave the source out'
    cmp image.kiln next.kiln
    make -s saxpy
    for bundle in board whole image closed closed-fleet; do
        equal "$(without_compiler ./saxpy $bundle.kiln)" "$RIGHT"
    done
    expect 1 kiln extract closed.kiln -o opened
}

# This machine's compiler plays the NDK's, a folder plays the phone, and the fake driver its GPU.
test_an_app_and_two_phones() {
    [[ -e $ROOT/.git ]] || skip 'this is not a git checkout'
    use_fake_driver
    reader_at_home
    mkdir "$WORK"/{phone,headers} && cp -r /usr/include/{CL,xxhash.h} "$WORK/headers"
    moved /path/to/kiln "$ROOT"
    moved /usr/include "$WORK/headers"
    moved /data/local/tmp "$WORK/phone"
    stand_in aarch64-linux-android24-clang 'cc -D__ANDROID__ "$@" -O0'
    stand_in adb 'if [[ $1 == shell ]]; then sh -c "$2"; else cp "${@:2}"; fi'
    stand_in getprop '[[ $1 == ro.build.fingerprint ]] && echo "$FINGERPRINT"'
    on_groovy() { [[ -e $HOME/example/$(grep -oP "file\('\K[^']+" "$1")/build.gradle ]]; }
    on_c() {
        compiles_with 'const char *folder, const char *fingerprint, void write_log(void *, const char *),
            kiln_progress_callback report_progress, int descriptor, long offset, long size,
            cl_context context, cl_device_id device, kiln_runtime *runtime, kiln_error *error' "$1"
    }
    export FINGERPRINT=maker/one:14 FAKE_DEVICES=Mali-G78
    follow devices 'Android' 'Ship binaries for a phone that you know'
    FINGERPRINT=maker/two:15 FAKE_DEVICES=Adreno
    follow devices 'Ship binaries for a phone that you know:2'

    equal "$(kiln list assets/kernels.kiln --json | jq -r '.targets[].salt' | sort | xargs)" 'maker/one:14 maker/two:15'
    KILN_SALT=maker/two:15 expect 0 kiln explain assets/kernels.kiln saxpy -DT=float
    KILN_SALT=maker/one:14 expect 1 kiln explain assets/kernels.kiln saxpy -DT=float
    KILN_SALT=maker/one:14 FAKE_DEVICES=Mali-G78 expect 0 kiln explain assets/kernels.kiln saxpy -DT=float

    # After a system update, only the salt tells a phone's two targets apart.
    FINGERPRINT=maker/two:16
    follow devices 'Ship binaries for a phone that you know:2'
    key=$(kiln list assets/kernels.kiln | grep -oP 'Adreno.*, salt "maker/two:15", key \K\w+')
    kiln merge assets/kernels.kiln --drop "$key" -o assets/kernels.kiln
    equal "$(kiln list assets/kernels.kiln | grep -oP 'salt "\K[^"]+' | sort | xargs)" 'maker/one:14 maker/two:16'
    kiln build ../project/kernels --source-only -o assets/kernels.kiln
    equal "$(kiln list assets/kernels.kiln --json | jq '.targets | length')" 0
}
