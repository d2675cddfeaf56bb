# shellcheck shell=bash
# `kiln record` on an autotuner, and on a program of which nothing can be recorded.
# shellcheck source=tests/unmodified.sh
source "$ROOT/tests/unmodified.sh"

MANY=$BUILD/tests/many

# keeps COUNT STEPS...
keeps() {
    rm -rf kernels
    expect 0 kiln record -o kernels --skip-trials -- "${@:2}"
    has err "recorded $1 new variant"
}

test_builds_that_are_discarded_for_others_are_trials() {
    use_fake_driver
    for mode in sources options rebuilds; do
        keeps 1 "$MANY" $mode 9
        has err 'left out 8 trial builds'
    done
    has kernels/kiln.yaml -DV=8
    keeps 1 "$MANY" options 12 held 1
    has kernels/kiln.yaml -DV=0
    equal "$(grep -c kernel: kernels/kiln.yaml)" 1

    expect 0 kiln record -o all -- "$MANY" options 12
    has err 'recorded 12 new variants'
    has err '11 builds look like'
}

test_other_builds_are_kept() {
    use_fake_driver
    keeps 8 "$MANY" options 8
    keeps 12 "$MANY" held 12
    keeps 12 "$MANY" names 12
    # shellcheck disable=SC2016 # the inner shell expands it
    keeps 10 sh -c '"$0" options 5; "$0" sources 5' "$MANY"
}

test_recording_nothing_is_the_last_word() {
    use_fake_driver
    answer a.cl 1
    answer dated.cl 1 'constant char day[] = __DATE__;'
    "$CLIENT" source=a.cl build save=binary
    nothing() {
        expect "$1" kiln record -o kernels -- "${@:3}"
        tail -n 2 err >last
        has last "NOTHING WAS RECORDED: $2"
    }
    nothing 0 'no OpenCL call' true
    nothing 0 'the command used OpenCL but built no program' "$MANY"
    nothing 3 'the command failed before' "$CLIENT" exit=3
    nothing 0 'the program loaded only binaries' "$CLIENT" binary=binary build
    nothing 0 'every build from source was left out' "$CLIENT" source=dated.cl build
    for _ in 1 2; do
        expect 0 kiln record -o kernels -- "$CLIENT" source=a.cl build
        lacks err NOTHING
    done
}
