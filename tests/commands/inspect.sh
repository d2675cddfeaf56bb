# shellcheck shell=bash
# `kiln devices`, `list` and `explain`, and what all commands share.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"

test_identical_devices_are_one_target() {
    export FAKE_DEVICES=A,A,B
    use_fake_driver
    expect 0 kiln devices --json
    equal "$(jq -c '[.devices[].device_name], ([.devices[].target.key] | unique | length)' out | paste -sd ' ')" \
        '["A","A","B"] 2'
    sample
    expect 0 kiln build lib -o a.kiln
    has out '2 targets: 6 built'
    expect 0 kiln build lib -o b.kiln --device B
    has out '1 target: 3 built'
}

test_list_needs_no_driver() {
    fake_sample
    use_drivers
    expect 0 kiln list a.kiln
    has out '1 target, 2 programs, 3 variants'
    has out 'variant -DN=2'
    expect 0 kiln list a.kiln --json
    equal "$(jq -c '[.programs[] | [.name, .kernels, [.variants[].entries[].state]]]' out)" \
        '[["probe.cl",["probe"],["plain"]],["sum.cl",["sum"],["plain","plain"]]]'
    equal "$(jq .size out)" "$(stat -c %s a.kiln)"
}

# explains STATUS REASON ARGUMENTS...
explains() {
    expect "$1" kiln explain --json a.kiln "${@:3}"
    equal "$(jq -r '.devices[0].reason' out)" "$2"
}

test_explain_gives_each_reason() {
    fake_sample
    explains 0 none
    explains 0 none sum '-D N=2'
    explains 1 unknown-variant sum -DN=3
    FAKE_FAULTS=load:fail explains 1 rejected sum -DN=1
    KILN_DISABLE=1 explains 1 disabled
    FAKE_VERSION=2 explains 1 other-target sum -DN=1
    equal "$(jq -c '.devices[0].differences' out)" '[{"field":"driver version","here":"2","bundle":"1.0"}]'
    expect 1 kiln explain a.kiln sum
    has err 'needs the option -DN=VALUE'
    expect 1 kiln explain a.kiln nothing
    has err 'no kernel "nothing"'
}

test_every_command_has_help_and_refuses_wrong_usage() {
    version=$(kiln --version)
    [[ $version == 'kiln '[0-9]*.*.* ]] || fail "the version is '$version'"
    expect 2 kiln
    expect 2 kiln biuld
    has err 'did you mean "build"'
    for command in $(kiln --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p'); do
        expect 0 kiln "$command" --help
        has out "usage: kiln $command"
        equal "$(kiln "$command" --version)" "$version"
        expect 2 kiln "$command" --nonsense
        equal "$(cat out)" ''
        has "$ROOT/docs/commands.md" "kiln $command"
    done
    expect 2 kiln build lib
    expect 2 kiln build lib -o a.kiln -j0
}
