# shellcheck shell=bash disable=SC2016 # inner shells and build tools expand these dollars
# No output takes the place of an input, of another output, or of other work.
# shellcheck source=tests/fleet.sh
source "$ROOT/tests/fleet.sh"

start() {
    use_fake_driver
    make_library
    kiln build -q lib -o app.kiln
}

test_two_outputs_are_compared_by_identity() {
    start
    mkdir folder && ln -s folder alias && ln -s new.kiln dangling && ln -s new.c new.h
    for depfile in ./new.kiln "$WORK/new.kiln" folder/../new.kiln dangling; do
        expect 2 kiln build lib -o new.kiln --depfile "$depfile"
        has err 'the same file'
    done
    expect 2 kiln build lib -o dangling --depfile new.kiln
    expect 2 kiln build lib -o folder/a.kiln --depfile alias/a.kiln
    expect 2 kiln embed app.kiln -o new.c --header new.h
    equal "$(find . -type f -name 'new.*' -o -name a.kiln)" ''
    kiln build -q lib -o folder/same --depfile same
}

test_no_input_and_no_other_work_is_replaced() {
    start
    echo '#include "empty"' >>lib/sum.cl && : >lib/empty
    printf 'kiln-tuning 1\n' >results
    cp app.kiln other && ln -s results link.kiln && ln lib/empty hard.kiln
    ln -s lib/other.cl source.kiln && echo '#define N 1' >spare.h
    for command in 'build lib -o hard.kiln' 'build lib -o lib/./empty' 'build lib -o lib/new.cl' \
        'build app.kiln --tuning results -o link.kiln' 'merge app.kiln -o source.kiln' \
        'build lib -o new.kiln --depfile '{lib/empty,lib/kiln.yaml,lib/kiln.yml,other,results,spare.h} \
        'build app.kiln -o new.kiln --depfile ./app.kiln' \
        'extract app.kiln --binary other -o '{lib/sum.cl,lib/kiln.yaml,other,results,source.kiln}; do
        before=$(find . -type f -not -name err -not -name out -not -path './.*' -exec cksum {} + | sort)
        # shellcheck disable=SC2086 # it is several words
        expect 1 kiln $command
        equal "$(find . -type f -not -name err -not -name out -not -path './.*' -exec cksum {} + | sort)" "$before"
    done
    for _ in 1 2; do
        kiln extract app.kiln --binary other -o binary
        kiln build -q lib -o app.kiln --depfile list
    done
}

# follows_odd_names TOOL: one header in each folder. Each edit and a deletion rebuild, and nothing else does.
follows_odd_names() {
    local name names=('R&D' "Bob's" 'a%b' 'a*b' 'a?b' 'a^b' 'a<b>' 'a`b' 'a;b' 'a=b' 'a|b' 'a:b' '~a' 'a(b)')
    for name in "${names[@]}"; do
        mkdir "$name" && echo '//' >"$name/h(1)" && echo '//' >"$name/h.h"
        echo "#include \"$name/h.h\"" >>k.cl
    done
    echo '#include "a(b)/h(1)"' >>k.cl
    echo 'echo >>runs; kiln build -q k.cl --source-only -o b.kiln --depfile b.d 2>err' >job
    "$1" && "$1"
    equal "$(wc -l <runs)" 1
    for name in "${names[@]/%//h.h}" 'a(b)/h(1)'; do
        : >runs
        touch -d '1 hour ago' k.cl ./*/h*
        touch -d '1 minute ago' b.kiln
        touch "./$name"
        "$1"
        equal "$name $(wc -l <runs)" "$name 1"
    done
    rm 'a%b/h.h'
    "$1" && "$1"
    equal "$(wc -l <runs)" 2
}

test_make_follows_odd_names() {
    printf '%s\n' 'b.kiln:' $'\tsh job' '-include b.d' >Makefile
    follows_odd_names make
}

test_ninja_follows_odd_names() {
    command -v ninja || skip 'ninja is not installed'
    printf '%s\n' 'rule kiln' '  command = sh job' '  depfile = b.d' 'build b.kiln: kiln' >build.ninja
    follows_odd_names ninja
}

test_a_killed_commands_files_go_and_a_live_ones_stay() {
    start
    kiln record -o live -- sh -c 'touch started; until [ -e over ]; do sleep 0.05; done' 2>/dev/null &
    local live=$! dead
    trap 'touch over' EXIT
    until [[ -e started ]]; do sleep 0.02; done
    alive=$(echo "$TMPDIR"/*)
    kiln record -o killed -- sh -c 'kill -KILL $PPID' &
    dead=$!
    expect 137 wait $dead
    equal "$(find "$TMPDIR" -mindepth 1 -maxdepth 1 | wc -l)" 2
    mkdir "$TMPDIR/kiln-Ab3dE9" "$TMPDIR/kiln-tmp-mine"

    temporary() { printf '.kiln-tmp-%08x%08x-%s' "$@" "${alive##*-}"; }
    touch "$(temporary $dead 1)" "$(temporary $live 2)" "$(temporary $dead 3)"
    touch -d '2 days ago' "$(temporary $live 4)"
    flock "$(temporary $dead 3)" kiln build -q lib -o app.kiln
    equal "$(find . -name '.kiln-tmp-*' | sort)" "$(printf './%s\n' "$(temporary $live 2)" "$(temporary $dead 3)" | sort)"
    equal "$(echo "$TMPDIR"/*)" "$TMPDIR/kiln-Ab3dE9 $alive $TMPDIR/kiln-tmp-mine"
    for command in 'merge app.kiln -o killed/a.kiln' 'embed app.kiln -o killed/a.c' 'record -o killed true' \
        'extract app.kiln --binary other -o killed/binary'; do
        touch "killed/$(temporary $dead 1)"
        # shellcheck disable=SC2086 # it is several words
        expect 0 kiln $command
        equal "$(find killed -name '.kiln-tmp-*')" ''
    done
    touch over
    wait $live
}

test_builds_and_merges_into_one_file_at_once_keep_each_others_binaries() {
    start
    local name jobs=()
    for name in A B C D; do
        FAKE_DEVICES=$name FAKE_DELAY=50000 kiln build -q lib -o built.kiln &
        jobs+=($!)
        FAKE_DEVICES=$name kiln build -q lib -o $name.kiln
    done
    for name in A B C D; do
        kiln merge -q app.kiln $name.kiln -o app.kiln &
        jobs+=($!)
    done
    for name in "${jobs[@]}"; do wait "$name"; done
    equal "$(kiln list --json built.kiln | jq '.targets | length') $(kiln list --json app.kiln | jq '.targets | length')" '4 5'
}

test_a_bundle_of_a_later_release_is_not_built_over_in_silence() {
    start
    cp app.kiln later.kiln
    printf '\x63' | dd of=later.kiln bs=1 seek=8 conv=notrunc status=none
    cp later.kiln before
    expect 1 kiln build -q lib -o later.kiln
    has err 'upgrade Kiln; --prune'
    cmp before later.kiln
    expect 0 kiln build -q lib -o later.kiln --prune
    cmp app.kiln later.kiln
}
