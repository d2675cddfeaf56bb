# shellcheck shell=bash disable=SC2317 # `follow` calls the on_* functions
# docs/program.md, as its reader follows it.
# shellcheck source=tests/manual.sh
source "$ROOT/tests/manual.sh"

unset CFLAGS CPPFLAGS LDFLAGS
export -n BUILD # the reader's clone has a build of its own

on_c() {
    compiles_with 'cl_context context, cl_device_id device, const char *source' "$1"
}

test_from_a_clone_to_a_hit_and_a_bundle() {
    command -v cmake || skip 'cmake is not installed'
    [[ -e $ROOT/.git ]] || skip 'this is not a git checkout'
    reader_at_home
    moved /path/to/kiln "$ROOT"
    mkdir ../answer && cd ../answer || exit
    follow program 'Vendor the core' 'Other ways to vendor' 'One call' 'Hit on the second run' 'Ship a bundle'
    (expect 1 without_compiler ./answer answer.cl)
    equal "$(without_compiler ./answer answer.cl answer.kiln)" 42

    equal "$(kiln cache --json | jq '.entries | length')" 1
    follow program 'The local cache'
    equal "$(kiln cache --json | jq '.entries | length')" 0
}

test_by_name_embedded_and_in_a_build() {
    command -v cmake || skip 'cmake is not installed'
    unoptimised_pocl
    reader_at_home
    on_make() { quoted_from Makefile "$1"; }
    on_cmake() { quoted_from CMakeLists.txt "$1"; }
    follow program 'Kernels by name' 'Embed the bundle' 'Build the bundle with your project'

    rm saxpy && make && cmake -B out && cmake --build out
    [[ -s saxpy.kiln.d ]]
    equal "$(without_compiler ./saxpy saxpy.kiln)" '1024 of 1024 results are right'
    equal "$(without_compiler out/saxpy)" '1024 of 1024 results are right'
}
