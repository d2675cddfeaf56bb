# shellcheck shell=bash
# `kiln tune` and `kiln build --tuning`. The unit suite has the tuner's choices and its file's text.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"

# tunable VALUES: a library in lib/ with a launch for each value of N.
tunable() {
    mkdir -p lib
    echo 'kernel void answer(global int *out) { if (!get_global_id(0)) out[0] = N + 1; }' >lib/a.cl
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
