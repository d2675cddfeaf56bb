# shellcheck shell=bash
# What a failed build keeps for the next one.

# shellcheck source=tests/fleet.sh
source "$ROOT/tests/fleet.sh"

KEPT=.app.kiln.partial

start() {
    use_fake_driver
    make_library
}

# compiles STATUS [OPTION...]: builds app.kiln, and prints how many programs the fake driver compiled.
compiles() {
    builds expect "$1" kiln build lib -o app.kiln "${@:2}"
}

equals_a_clean_build() {
    kiln build -q lib -o clean.kiln --force "$@"
    cmp app.kiln clean.kiln
    [[ ! -e $KEPT ]] || fail "$KEPT is still there"
}

test_failures_in_a_row_compile_only_what_has_not_succeeded() {
    start
    equal "$(FAKE_FAULTS=build:fail:N=1,build:crash:N=2,build:fail:N=3 compiles 1)" 5
    equal "$(FAKE_FAULTS=build:fail:N=1,build:fail:N=3 compiles 1)" 3
    equal "$(FAKE_FAULTS=build:fail compiles 1)" 2
    equal "$(FAKE_FAULTS=build:fail:N=3 compiles 1)" 2
    [[ ! -e app.kiln ]] || fail "a failed build wrote its output"
    equal "$(echo .app* .kiln*)" "$KEPT .kiln*"
    equal "$(compiles 0)" 1
    has out '1 built, 4 reused'
    equals_a_clean_build
}

test_the_old_output_stays_and_an_edit_is_never_served_old_code() {
    start
    equal "$(compiles 0)" 5
    cp app.kiln old.kiln
    echo '#define STEP 20' >lib/include/step.h
    equal "$(FAKE_FAULTS=build:fail:N=4 compiles 1)" 4
    echo '#define STEP 30' >lib/include/step.h
    equal "$(FAKE_FAULTS=build:fail:N=4 compiles 1)" 4
    equal "$(kiln list $KEPT --json | jq '.programs | length')" 0
    cmp app.kiln old.kiln
    cp $KEPT kept
    equal "$(FAKE_VERSION=9 FAKE_FAULTS=build:fail:N=4 compiles 1)" 5
    cp kept $KEPT
    equal "$(compiles 0 --level 1)" 1
    equal "$(ask app.kiln sum -DN=1 sum -DN=4)" $'31 bundle none\n34 bundle none'
    equals_a_clean_build --level 1
}

test_failed_builds_for_other_targets_keep_each_others_work() {
    start
    export FAKE_DEVICES=Left,Right FAKE_FAULTS=build:fail:N=4
    equal "$(compiles 1 --device Left) $(compiles 1 --device Right)" '5 5'
    lacks out 'kept for other'
    equal "$(compiles 1 --device Left --force) $(compiles 1)" '5 2'

    # Work on an earlier text is dropped, so that the file does not grow with each edit.
    echo '#define STEP 20' >lib/include/step.h
    equal "$(compiles 1 --device Left)" 4
    echo '#define STEP 10' >lib/include/step.h
    unset FAKE_FAULTS
    equal "$(compiles 0)" 8
    equals_a_clean_build
}

test_an_interrupted_build_keeps_what_it_had() {
    start
    local status=0
    FAKE_FAULTS=build:hang:N=4 env --default-signal=INT kiln build lib -o app.kiln -j2 2>progress &
    until grep -qsF '[4/5]' progress; do kill -0 $! && sleep 0.02; done
    kill -INT $!
    wait $! || status=$?
    equal $status 130
    equal "$(compiles 0)" 1
    equals_a_clean_build
}

test_force_and_damage_cost_a_compile_and_keep_going_needs_no_such_file() {
    start
    export FAKE_FAULTS=build:fail:N=4
    equal "$(compiles 1) $(compiles 1 --force) $(compiles 1)" '5 5 1'
    truncate -s 100 $KEPT
    equal "$(compiles 1) $(compiles 1 --keep-going)" '5 1'
    [[ -e app.kiln && ! -e $KEPT ]] || fail "the work is not in the output alone"

    rm app.kiln
    mkdir -p $KEPT/in-the-way
    equal "$(compiles 1) $(compiles 1)" '5 5'
    lacks err partial
    equal "$(echo .kiln*)" '.kiln*'
}

test_it_holds_no_source_and_is_no_bundle_to_run() {
    start
    equal "$(FAKE_FAULTS=build:fail:N=4 compiles 1 --no-source --level 0)" 5
    lacks $KEPT 'out[0]'
    lacks $KEPT 'step.h'
    equal "$(stat -c %a $KEPT)" 600
    equal "$(find . -name '*.kiln')" ''
    cp $KEPT stripped
    equal "$(compiles 0 --no-source)" 1
    equals_a_clean_build --no-source

    # A stripped entry lacks its log, so it does not pass for a whole one.
    rm app.kiln && cp stripped $KEPT
    equal "$(compiles 0)" 5
}

test_a_file_that_another_user_could_have_written_is_not_used() {
    start
    export FAKE_FAULTS=build:fail:N=4
    equal "$(compiles 1)" 5
    chmod go+w $KEPT
    equal "$(compiles 1) $(compiles 1)" '5 1'
    mv $KEPT elsewhere && ln -s elsewhere $KEPT && cp elsewhere before
    equal "$(compiles 1 --level 0)" 5
    cmp elsewhere before
    ((EUID)) || {
        chown 65534 $KEPT
        equal "$(compiles 1) $(compiles 1)" '5 1'
    }
}

test_on_pocl_a_warning_that_fails_the_build_costs_no_second_compile() {
    printf '#warning look\nkernel void k(global int *out) { out[0] = 1; }\n' >k.cl
    counts() { jq -c '[.built, .reused, .failed]' out; }
    expect 1 kiln build k.cl -o app.kiln -Werror --json
    expect 1 kiln build k.cl -o app.kiln -Werror
    has err 'k.cl:1:2: error: look'
    lacks err '[1/1]'
    expect 0 kiln build k.cl -o app.kiln --json
    equal "$(counts)" '[0,1,0]'
    equal "$(without_compiler "$BUILD/tests/ask" app.kiln k '')" '1 bundle none'
}
