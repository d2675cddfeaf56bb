# shellcheck shell=bash
# Input past the limits of docs/troubleshooting.md, names that must stay harmless, and set-uid programs.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"

# refused INPUT WORDS: within 1 GiB of address space and 20 s of processor time.
refused() {
    (
        under_sanitizer || ulimit -v $((1 << 20)) -t 20
        expect 1 kiln build --source-only "$1" -o out.kiln
    )
    has err "$2"
    [[ ! -e out.kiln ]] || fail 'a bundle was written'
}

# repeat COUNT TEXT
repeat() {
    awk -v count="$1" -v text="$2" 'BEGIN { while (count--) printf "%s", text }'
}

test_large_files() {
    truncate -s 100G huge.cl huge.yaml
    echo '#include "huge.cl"' >small.cl
    for input in huge.cl huge.yaml small.cl; do
        refused $input 'larger than the limit of 16 MiB'
    done
    echo '#include "/dev/zero"' >endless.cl
    refused endless.cl 'not a regular file'
}

test_deep_and_explosive_includes() {
    echo '#include "0.h"' >main.cl
    for i in {0..300}; do echo "#include \"$((i + 1)).h\"" >"$i.h"; done
    refused main.cl 'limit of 200 deep'
    for i in {0..49}; do repeat 2 "#include \"$((i + 1)).h\"\n" >"$i.h"; done
    : >50.h
    refused main.cl '100000 in all'
    repeat 100000 'int x;' >50.h
    refused main.cl 'limit of 64 MiB'
}

test_too_many_variants_and_long_options() {
    touch a.cl
    {
        echo 'programs: [{source: a.cl, matrix: {'
        for i in {1..70}; do echo "M$i: [0, 1],"; done
        echo '}}]'
    } >kiln.yaml
    refused . 'limit of 1000000 variants'
    echo "{programs: [a.cl], options: $(repeat 300000 '-DX=1 ')}" >kiln.yaml
    refused . 'limit of 1 MiB'
}

test_yaml_nesting_and_aliases() {
    touch a.cl
    echo "programs: $(repeat 1000000 '[')" >kiln.yaml
    refused . 'limit of 32 levels'
    echo 'programs: &self [*self]' >kiln.yaml
    refused . 'limit of 32 levels'
    {
        echo 'x-0: &a0 [-w, -w]'
        for i in {1..12}; do echo "x-$i: &a$i [$(repeat 10 "*a$((i - 1)), ")]"; done
        echo 'options: *a12'
        echo 'programs: [a.cl]'
    } >kiln.yaml
    refused . 'with aliases expanded'
    echo 'programs: [*absent]' >kiln.yaml
    refused . 'kiln.yaml:1:12: no anchor &absent'
    printf 'x-a: &p a.cl\nprograms: [&p a.cl]\n' >kiln.yaml
    refused . 'kiln.yaml:2:12: line 1 has the anchor &p'
}

test_a_bundle_that_would_decompress_past_the_limit() {
    "$BUILD/tests/forge" bomb.kiln a.cl $((2 << 30))
    refused bomb.kiln 'past the limit of 256 MiB'
}

test_extract_stays_in_its_folder() {
    mkdir -p deep/er
    for name in ../escaped.cl a/../../escaped.cl "$WORK/escaped.cl" .. kiln.yaml; do
        "$BUILD/tests/forge" forged.kiln "$name"
        kiln extract forged.kiln -o deep/er/out
        equal "$(find deep/er/out -type f | wc -l)" 2
        kiln build -q --source-only deep/er/out -o again.kiln
        rm -r deep/er/out
        equal "$(find . -name '*escaped*' -o -name kiln.yaml)" ''
    done
}

test_terminal_escapes_are_never_printed_raw() {
    use_fake_driver
    escape=$'\e]0;title\a\e[2J'
    export FAKE_DEVICES=$escape FAKE_PLATFORM=$escape FAKE_VERSION=$escape KILN_LOG=1
    mkdir lib
    echo 'kernel void answer(global int *out) { out[0] = 1; }' >"lib/$escape.cl"
    echo "#error $escape" >bad.cl
    {
        kiln devices
        kiln build lib -o a.kiln "-DX=$escape"
        kiln list a.kiln
        kiln list --json a.kiln
        kiln verify a.kiln
        kiln merge a.kiln -o b.kiln
        kiln extract a.kiln -o extracted
        kiln build bad.cl -o b.kiln || true
        kiln build "$escape" -o b.kiln || true
        export FAKE_VERSION=2
        kiln explain a.kiln answer || true
        ask a.kiln answer ''
        kiln run --stats a.kiln -- "$BUILD/tests/client" "source=lib/$escape.cl" build
        kiln record -o recorded -- "$BUILD/tests/client" "source=lib/$escape.cl" "options=-i$escape" build
    } &>printed
    has printed '\x1b]0;title\x07'
    lacks printed $'\e'
    lacks printed $'\a'
}

test_a_set_uid_program_ignores_the_variables() {
    ((EUID == 0)) || skip 'only root can make a set-uid program for another user'
    [[ -z ${TEST_SANITIZER:-} ]] || skip 'sanitizers do not run in a set-uid program'
    [[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip 'this file system ignores set-uid'
    fake_sample
    cp "$BUILD/tests/ask" "$BUILD/tests/libfake.so" .
    echo "$WORK/libfake.so" >"$OCL_ICD_VENDORS/fake.icd"
    mkdir -m 777 cache
    chmod -R a+rX .
    export KILN_LOG=1 KILN_CACHE_DIR=$WORK/cache
    KILN_DISABLE=1 expect 0 ./ask a.kiln sum -DN=1
    has err disabled

    chown 65534 ask
    chmod u+s ask
    KILN_DISABLE=1 KILN_STRICT=1 expect 0 ./ask a.kiln sum -DN=1 sum -DN=3
    equal "$(paste -sd, out)" '111 bundle none,113 source unknown-variant'
    KILN_STRICT=1 expect 0 ./ask a.kiln sum -DN=3
    equal "$(cat err)$(ls cache)" ''
    KILN_BUNDLE=$WORK/a.kiln expect 1 ./ask - sum -DN=1
    has err 'no bundle is open'
    chmod u-s ask
    KILN_BUNDLE=$WORK/a.kiln expect 0 ./ask - sum -DN=1
}
