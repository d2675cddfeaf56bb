# shellcheck shell=bash
# `kiln build` in a build system and across a fleet.

# shellcheck source=tests/fleet.sh
source "$ROOT/tests/fleet.sh"

start() {
    use_fake_driver
    make_library
    equal "$(builds kiln build lib -o app.kiln)" 5
}

test_only_what_changed_is_built() {
    start
    cp app.kiln first.kiln
    touch lib/*.cl
    equal "$(builds kiln build lib -o app.kiln)" 0
    cmp app.kiln first.kiln
    equal "$(builds kiln build lib -o app.kiln --force)" 5

    echo '#define STEP 20' >new.h && touch -r lib/include/step.h new.h && mv new.h lib/include/step.h
    equal "$(builds kiln build lib -o app.kiln)" 4
    equal "$(ask app.kiln sum -DN=1 other '')" $'21 bundle none\n7 bundle none'
    sed -i 's/1, 2, 3, 4/4, 5/' lib/kiln.yaml
    equal "$(builds kiln build lib -o app.kiln)" 1
    equal "$(ask app.kiln sum -DN=1)" '21 source unknown-variant'
    equal "$(FAKE_VERSION=9 builds kiln build lib -o app.kiln)" 3
}

test_a_damaged_output_is_mended() {
    export FAKE_PAD=3000 # so that each binary has a block of its own
    start
    cp app.kiln first.kiln
    truncate -s -4 app.kiln
    equal "$(builds kiln build lib -o app.kiln)" 1
    cmp app.kiln first.kiln
    : >app.kiln
    equal "$(builds kiln build lib -o app.kiln)" 5
}

test_on_pocl_a_new_launch_rebuilds_its_variant() {
    make_library
    printf 'programs:\n  - source: other.cl\n' >lib/kiln.yaml
    built() { kiln build lib -o app.kiln --json -j1 | jq -c '[.built, .reused]'; }
    equal "$(built)" '[1,0]'
    echo '    launches: [{kernel: other, global: [1], local: [1]}]' >>lib/kiln.yaml
    equal "$(built)" '[1,0]'
    equal "$(built)" '[0,1]'
}

test_rusticl_gives_the_same_bytes_anywhere() {
    use_drivers rusticl
    make_library
    sed -i 's/1, 2, 3, 4/1/' lib/kiln.yaml
    echo 'kernel void second(void) {} kernel void third(void) {}' >>lib/other.cl
    kiln build lib -o app.kiln -j1
    mkdir 'Jörg 测试' && cp -R lib 'Jörg 测试/my kernels' && cd 'Jörg 测试/my kernels' || exit
    touch -d 2001-01-01 ./*.cl
    TZ=Asia/Tokyo kiln build "$PWD" -o "$WORK/moved.kiln" -j2
    cmp "$WORK/app.kiln" "$WORK/moved.kiln"
}

# follows_the_depfile TOOL: with a rule for app.kiln from 'my $lib #1', which has no manifest.
follows_the_depfile() {
    use_fake_driver
    # shellcheck disable=SC2016 # the dollar is part of the name
    local lib='my $lib #1' header
    mkdir -p "$lib/sub" && ln -s "$lib" name
    header="$lib/sub/a[1] 50.h"
    echo '#define N 1' >"$header"
    printf '#include "%s"\nkernel void k(global int *out) { out[0] = N; }\n' "${header#*/}" >"$lib/k.cl"
    touch "$lib/sub/a1 50.h"
    expect 1 kiln build "$lib" -o app.kiln --depfile app.d
    has err "Make would misread its '['"
    rm "$lib/sub/a1 50.h"
    equal "$(builds "$1")" 1
    sleep 0.02
    before=$(stat -c %y app.kiln)
    "$1"
    equal "$(stat -c %y app.kiln)" "$before"

    echo '#define N 2' >"$header"
    equal "$(builds "$1")" 1
    equal "$(ask app.kiln k '')" '2 bundle none'
    sleep 0.02
    echo 'kernel void added(void) {}' >"$lib/sub/added.cl"
    equal "$(builds "$1")" 1
    sleep 0.02
    echo 'kernel void k(global int *out) { out[0] = 3; }' >"$lib/k.cl" && rm "$header"
    equal "$(builds "$1")" 1

    # With a manifest only the search brings folders in. Each new header hides the one before.
    mkdir -p "$lib"/{near,far/deep} && echo '#define N 4' >"$lib/far/deep/n.h"
    echo '{include: [near, far], programs: [sub/k.cl]}' >"$lib/kiln.yaml"
    printf '#include "deep/n.h"\nkernel void k(global int *out) { out[0] = N; }\n' >"$lib/sub/k.cl"
    equal "$(builds "$1")" 1
    local value=4
    for header in "$lib"/{near,sub}/deep/n.h; do
        sleep 0.02
        mkdir "${header%/*}" && echo "#define N $((++value))" >"$header"
        equal "$(builds "$1")" 1
        equal "$(ask app.kiln k '')" "$value bundle none"
    done
}

# shellcheck disable=SC2016 # these dollars are Make's
test_make_follows_the_depfile() {
    printf '%s\n' 'app.kiln:' $'\tkiln build "$$(readlink name)" -o $@ --depfile app.d' \
        '-include app.d' >Makefile
    follows_the_depfile make
}

# shellcheck disable=SC2016 # these dollars are Ninja's
test_ninja_follows_the_depfile() {
    command -v ninja || skip 'ninja is not installed'
    printf '%s\n' 'rule kiln' '  command = kiln build "$$(readlink name)" -o $out --depfile app.d' \
        '  depfile = app.d' 'build app.kiln: kiln' >build.ninja
    follows_the_depfile ninja
}

test_merged_shards_equal_the_whole() {
    export FAKE_DEVICES=A,B
    use_fake_driver
    make_library
    kiln build lib -o whole.kiln
    for count in 1 3 7; do
        total=0
        for ((i = 1; i <= count; i++)); do
            total=$((total + $(builds kiln build lib -o "$count-$i.kiln" --shard "$i/$count")))
        done
        equal "$total" 10
        kiln merge "$count"-*.kiln -o merged.kiln
        cmp merged.kiln whole.kiln
    done
    for shard in 0/2 3/2 1/0 1 a/b 1/2/3; do expect 2 kiln build lib -o x.kiln --shard $shard; done
}

test_a_bundle_is_rebuilt_in_place_for_a_new_driver() {
    start
    rm -r lib
    chmod 640 app.kiln
    cp app.kiln first.kiln
    equal "$(builds kiln build app.kiln -o app.kiln)" 0
    cmp app.kiln first.kiln

    exec 3<app.kiln # as a running program holds it
    FAKE_VERSION=9 misses app.kiln other-target
    equal "$(FAKE_VERSION=9 builds kiln build app.kiln -o app.kiln)" 5
    cmp - first.kiln <&3
    equal "$(stat -c %a app.kiln)" 640
    serves app.kiln
    FAKE_VERSION=9 serves app.kiln

    equal "$(FAKE_VERSION=9 builds kiln build app.kiln -o app.kiln --prune)" 0
    FAKE_VERSION=9 serves app.kiln
    misses app.kiln other-target
}

test_a_source_only_bundle_builds_like_its_library() {
    start
    OCL_ICD_VENDORS=/nonexistent kiln build --source-only lib -o sources.kiln
    equal "$(builds kiln build sources.kiln -o built.kiln)" 5
    cmp built.kiln app.kiln
    equal "$(builds kiln build sources.kiln -o built.kiln)" 0
}

test_a_level_changes_the_size_and_nothing_else() {
    export FAKE_PAD=20000
    start
    cp app.kiln first.kiln
    equal "$(builds kiln build lib -o app.kiln --level 0)" 0
    (($(stat -c %s app.kiln) > 100000 && $(stat -c %s first.kiln) < 80000))
    serves app.kiln
    kiln build app.kiln -o again.kiln
    cmp app.kiln again.kiln
    equal "$(builds kiln build lib -o app.kiln)" 0
    cmp app.kiln first.kiln
    expect 2 kiln build lib -o app.kiln --level 10
}
