# shellcheck shell=bash
# `kiln tune` and `kiln build --tuning`. The unit suite has the tuner's choices and its file's text.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"

# tunable VALUES: a library in lib/ with a launch for each value of N.
tunable() {
    mkdir -p lib
    echo 'kernel void answer(global int *out) { out[0] = N + 1; }' >lib/a.cl
    cat >lib/kiln.yaml <<END
programs:
  - source: a.cl
    matrix: {N: [$1]}
    launches: [{kernel: answer, global: [512], local: [1], args: [{zeros: 2048}]}]
END
}

states() {
    kiln tune lib -o t.tuning --level rapid --json -q "$@" | jq -r '[.launches[].state] | join(",")'
}

test_a_tuned_launch_compiles_nothing() {
    tunable 4
    equal "$(states)" tuned
    # Whichever size won, the file now says 32.
    sed -Ei 's/( 512 +)[^ ]+/\132/' t.tuning
    client=("$BUILD/tests/client" source=lib/a.cl options=-DN=4 build 'run=512,32')
    # With its bitcode PoCL needs the linker for any size that is not baked.
    kiln build -q lib -o untuned.kiln --keep-ir
    [[ $(without_compiler kiln run untuned.kiln -- "${client[@]}" || true) != 5 ]] || fail 'no linker ran'
    kiln build -q lib -o a.kiln --keep-ir --tuning t.tuning
    equal "$(without_compiler kiln run a.kiln -- "${client[@]}")" 5

    kiln build -q a.kiln -o rebuilt.kiln --force
    equal "$(kiln list rebuilt.kiln --json | jq -c '[.tunings[].local, [.. | .entries? // empty | .[].launches[].local]]')" \
        '[[32],[[1],[32]]]'
}

test_a_program_with_variables_of_its_own_is_never_tried() {
    use_fake_driver
    tunable 4
    equal "$(FAKE_GLOBALS=4 FAKE_LOG=steps states)" skipped
    lacks steps launch
    equal "$(states)" tuned
}

test_an_interrupted_run_resumes_and_results_outlive_a_driver_update() {
    use_fake_driver
    tunable 1,2,3
    export FAKE_LOG=$WORK/steps
    : >steps
    FAKE_FAULTS=launch:hang:N=3 kiln tune lib -o t.tuning --level rapid &
    until grep -q '^launch .*N=3' steps; do sleep 0.02; done
    kill -KILL $!
    equal "$(states)" stored,stored,tuned
    equal "$(FAKE_VERSION=2 states)" stored,stored,stored
    equal "$(states --level EXHAUSTIVE --kernel answer)" tuned,tuned,tuned
    equal "$(FAKE_DEVICES=Other states --level none)" left,left,left
}

test_a_budget_stops_it_and_a_crash_costs_one_launch() {
    use_fake_driver
    tunable 1,2,3
    equal "$(FAKE_DELAY=30000 states --budget 1)" tuned,left,left
    FAKE_FAULTS=launch:crash:N=2 expect 1 kiln tune lib -o t.tuning --level 1
    has out '1 tuned, 1 stored, 0 skipped, 1 failed'
}

test_files_as_people_save_them() {
    use_fake_driver
    tunable 1,2
    equal "$(states)" tuned,tuned
    kiln build -q lib -o clean.kiln --tuning t.tuning
    { printf '\xef\xbb\xbf' && sed 's/$/\r\n\r/' t.tuning; } >saved.tuning
    kiln build -q lib -o saved.kiln --tuning saved.tuning
    cmp clean.kiln saved.kiln

    last=$(wc -l <t.tuning)
    sed -i '$s/512/many/' t.tuning
    cp t.tuning damaged
    expect 1 kiln build lib -o a.kiln --tuning t.tuning
    has err "t.tuning:$last:"
    expect 1 kiln tune lib -o t.tuning
    has err "t.tuning:$last:"
    cmp damaged t.tuning
}

test_mistakes_are_named() {
    use_fake_driver
    tunable 1
    expect 2 kiln tune lib -o t.tuning --level fast
    expect 1 kiln tune lib -o t.tuning --kernel anwser
    has err 'did you mean "answer"'
    sed -i 's/, args: .*}]$/}]/' lib/kiln.yaml
    equal "$(states)" skipped
}

# kernels LOCAL: a library in lib/ of the kernels on standard input, one a line, each on two buffers
# of zeros, as a recording has them.
kernels() {
    mkdir -p lib
    cat >lib/a.cl
    echo 'programs: [{source: a.cl, launches: [' >lib/kiln.yaml
    local args='args: [{zeros: 2048}, {zeros: 2048}]'
    sed -En "s/^kernel void ([a-z_]+).*/  {kernel: \1, global: [512], local: [$1], $args},/p" \
        lib/a.cl >>lib/kiln.yaml
    echo ']}]' >>lib/kiln.yaml
}

# tuned_size BUNDLE KERNEL: what libkiln gives for 512 work-items.
tuned_size() {
    "$BUILD/tests/chosen" "$1" "$2" '' size=512
}

# Gives each result the size 32, with no word of a check.
as_unchecked() {
    sed -Ei 's/ 512 [^ ]+ rapid [0-9]+ [0-9]+ .*/ 512 32 rapid 9 5 "a.cl"/' t.tuning
}

test_a_faster_size_wins() {
    use_fake_driver
    tunable 4
    equal "$(states)" tuned
    has t.tuning ' 512 32 rapid '
}

test_a_size_needs_evidence_that_could_have_rejected_it() {
    kernels 512 <<'END'
#define I get_global_id(0)
kernel void copies(global float4 *in, global float *out) { out[I] = in[I / 4].x; }
kernel void grouped(global int *in, global int *out) { out[I] = in[I] > 99 ? get_group_id(0) : I; }
kernel void returns(global int *in, global int *out) { if (in[I] > 99) out[I] = I; }
typedef float element_float;
kernel void nans(global element_float *in, global float *out) { out[I] = sqrt(-in[I]); }
kernel void indexes(global int *in, global int *out) { out[I] = out[I + ((long)in[I] << 44)] + I; }
END
    # The crash of `indexes` on made-up data is meant, so no sanitizer is to report it.
    ASAN_OPTIONS=${ASAN_OPTIONS:-}:handle_segv=0 kiln tune lib -o t.tuning --level rapid --json -q >report
    jq -r '.launches[] | "\(.kernel) \(.state) \(.reason // "with evidence")"' report >out
    has out 'copies tuned with evidence'
    has out 'grouped skipped it uses get_group_id'
    has out 'returns tuned on this data it changes nothing'
    has out 'nans tuned on this data'
    has out 'indexes tuned with evidence'
    lacks t.tuning grouped
    equal "$(grep -c ' 512 512 .*default kept' t.tuning)" 2
}

# Each work-item reads what the one in the row above wrote, so narrow groups change what it finds.
test_a_data_race_that_zeros_would_hide_keeps_the_declared_size() {
    mkdir lib
    echo 'kernel void k(global volatile int *a) {
        size_t at = get_global_id(1) * 65 + get_global_id(0); a[at + 65] += a[at + 1]; }' >lib/a.cl
    echo 'programs: [{source: a.cl, launches: [{kernel: k, global: [64, 8], local: [64, 8],
        args: [{zeros: 4096}]}]}]' >lib/kiln.yaml
    expect 0 kiln tune lib -o t.tuning --level rapid
    has out 'keeps its default (64x8): another size changes its result'
}

test_unchecked_sizes_are_checked_on_resuming() {
    use_fake_driver
    tunable 4
    equal "$(states)" tuned
    as_unchecked
    expect 0 kiln build lib -o a.kiln --tuning t.tuning
    has err '1 tuned size that no run has checked'
    equal "$("$BUILD/tests/chosen" a.kiln answer -DN=4 size=512)" none
    equal "$(states --level none)" left
    cp t.tuning unchecked.tuning
    equal "$(FAKE_LOG=first states)" stored
    kiln build -q a.kiln -o b.kiln --tuning t.tuning --tuning unchecked.tuning
    kiln merge a.kiln b.kiln -o merged.kiln
    kiln extract merged.kiln -o extracted
    kiln build -q extracted -o c.kiln
    equal "$("$BUILD/tests/chosen" c.kiln answer -DN=4 size=512)" 32
    has first launch
    has t.tuning ' 512 32 rapid 9 5 "a.cl -DN=4 (checked)"'
    equal "$(FAKE_FAULTS=launch:crash states)" stored

    kernels 4 <<<'kernel void idle(global int *in, global int *out) { }'
    equal "$(states)" tuned
    as_unchecked
    equal "$(states)" tuned
    grep -q '^"idle" .* 512 4 rapid .*default kept' t.tuning
}

test_an_unsafe_size_is_taken_out_unless_a_person_vouches_for_it() {
    use_fake_driver
    kernels 4 <<<'kernel void k(global int *in, global int *out) { out[get_local_id(0)] = 1; }'
    kiln build -q lib -o a.kiln
    key=$(kiln list a.kiln --json | jq -r '[.. | .variants? // empty | .[].key][0]')
    printf 'kiln-tuning 1\ndevice Fake "Fake GPU"\nk %s 512 32 rapid 9 5 old # why\n' "$key" >t.tuning
    sed s/rapid/none/ t.tuning >vouched.tuning
    expect 0 kiln build lib -o a.kiln --tuning t.tuning
    equal "$(tuned_size a.kiln k)" none
    sed 's/ old / "old (checked)" /' t.tuning >claimed.tuning
    expect 0 kiln build lib -o a.kiln --tuning claimed.tuning
    has err 'the size 32 could change the result of k'
    equal "$(kiln list a.kiln --json | jq -c .tunings)" '[]'
    expect 0 kiln tune lib -o t.tuning
    has err 'taking out the size 32'
    lacks t.tuning "$key"
    has t.tuning '# why'

    expect 0 kiln tune lib -o vouched.tuning
    expect 0 kiln build lib -o a.kiln --tuning vouched.tuning
    lacks err 'could change'
    equal "$(tuned_size a.kiln k)" 32
    kiln extract a.kiln -o extracted
    kiln build -q extracted -o again.kiln
    equal "$(tuned_size again.kiln k)" 32
}

# The bundle holds the size 32 for three kernels that were declared with 4.
test_an_old_bundles_sizes_are_kept_and_listed_but_not_used() {
    use_fake_driver
    cp "$(readable v1-tuned.kiln)" old.kiln
    for command in build merge; do
        expect 0 kiln $command old.kiln -o $command.kiln
        has err '3 tuned sizes that no run has checked'
    done
    kiln extract old.kiln -o library
    kiln build -q library -o extract.kiln
    for bundle in {old,build,merge,extract}.kiln; do
        equal "$(kiln list "$bundle" --json | jq -c '[.tunings[] | [.local[0], .checked]]')" \
            '[[32,false],[32,false],[32,false]]'
        for kernel in plain grouped beside; do
            equal "$(KILN_STRICT=1 tuned_size "$bundle" $kernel)" none
        done
    done
    expect 0 kiln list old.kiln
    has out '3 tuned sizes (3 unchecked)'
}

test_what_no_longer_fits_the_device_is_not_handed_out() {
    mkdir lib
    echo 'kernel void k(global int *out) { out[get_global_id(0)] = 3 * get_global_id(0); }' >lib/a.cl
    cat >lib/kiln.yaml <<'END'
programs:
  - source: a.cl
    kernels: [k]
    tune: {GROUP: [4, 128]}
    launches: [{kernel: k, global: [512], local: [$GROUP], args: [{zeros: 2048}]}]
END
    use_fake_driver
    kiln tune lib -o fake.tuning --level rapid -q
    use_drivers pocl
    kiln build -q lib -o a.kiln --source-only
    winner=$(kiln list a.kiln --json | jq -r '.programs[0].variants[] | select(.options | test("128")).key')
    {
        echo 'kiln-tuning 2'
        kiln devices --json | jq -r 'first(.. | select(.device_name?)) | "device \"\(.platform_name)\" \"\(.device_name)\""'
        awk '$1 == "macros" { print $1, $2, "-DGROUP=128 none 0 0 mine" }' fake.tuning
        echo "k $winner 512 256 none 0 0 mine"
    } >t.tuning
    kiln build -q lib -o a.kiln --source-only --tuning t.tuning
    chosen() { POCL_MAX_WORK_GROUP_SIZE=$1 "$BUILD/tests/chosen" a.kiln k '' macro=GROUP size=512; }
    equal "$(chosen 256)" '128 256'
    equal "$(chosen 128)" '128 none'
    equal "$(chosen 64)" '4 none'
}

test_comments_outlive_tuning() {
    use_fake_driver
    tunable 1,2
    equal "$(states)" tuned,tuned
    sed -i -e '1i # ours' -e '$i # above' -e '$s/$/ # beside/' t.tuning
    cp t.tuning commented
    equal "$(states --force)" tuned,tuned
    cmp commented t.tuning
}
