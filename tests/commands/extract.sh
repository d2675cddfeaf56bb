# shellcheck shell=bash
# `kiln extract`.

# shellcheck source=tests/fleet.sh
source "$ROOT/tests/fleet.sh"

test_an_extracted_library_keeps_every_key() {
    use_fake_driver
    make_library
    echo 'kernel void line(global int *out) { *out = __LINE__ + sizeof __FILE__; }' >>lib/sum.cl
    kiln build lib -o app.kiln
    kiln extract app.kiln -o 'new/my kernels'
    equal "$(builds kiln build 'new/my kernels' -o app.kiln)" 0
    serves app.kiln
    expect 1 ask app.kiln sum ''
    has err 'needs the option -DN'

    expect 1 kiln extract app.kiln -o lib
    has err 'new or empty folder'
    has lib/sum.cl '#include'
}

test_one_binary_is_chosen_by_name_options_and_target() {
    use_fake_driver
    make_library
    FAKE_DEVICES=Alpha,Beta kiln build lib -o app.kiln
    expect 1 kiln extract app.kiln --binary sum --options -DN=2 -o x.bin
    has err 'choose one with --target'
    kiln extract app.kiln --binary sum --options -DN=2 --target beta -o x.bin
    has x.bin Beta
    has x.bin N=2
    kiln extract app.kiln --binary sum.cl --options '-D N=2' --target Beta -o y.bin
    cmp x.bin y.bin

    expect 1 kiln extract app.kiln --binary sum --options -DN=9 -o z.bin
    has err 'no binary'
    expect 1 kiln extract app.kiln --binary other --target Beta --spare -o z.bin
    expect 1 kiln extract app.kiln --binary other --target Beta -o ./app.kiln
    has err 'the bundle itself'
    expect 2 kiln extract app.kiln --target Beta -o z.bin
    [[ ! -e z.bin ]] || fail 'a failure wrote z.bin'
}

test_names_stay_inside_the_folder_and_off_the_terminal() {
    mkdir -p a/b/deep
    "$BUILD/tests/named_bundle" odd.kiln ../up.cl x/../../../far.cl "$WORK/absolute.cl" .. kiln.yaml \
        $'\e]0;title\a.cl'
    kiln extract odd.kiln -o a/b/deep/out
    equal "$(find . -type f -not -path './a/b/deep/out/*' -not -path './.*')" ./odd.kiln
    equal "$(find a -type f | wc -l)" 7
    kiln build --source-only a/b/deep/out -o again.kiln

    "$BUILD/tests/named_bundle" clash.kiln $'\e[31m' $'\e[31m/below.cl'
    expect 1 kiln extract clash.kiln -o clash
    has err '\x1b[31m'
    lacks err $'\e'
}
