# shellcheck shell=bash
# What the suites of `kiln record` and `kiln run` share.

CLIENT=$BUILD/tests/client

# answer FILE EXPRESSION [FIRST_LINES]: a source whose kernel gives that value.
answer() {
    mkdir -p "$(dirname "$1")"
    printf '%skernel void answer(global int *out) { out[0] = %s; }\n' "${3:+$3$'\n'}" "$2" >"$1"
}

# prebuild COMMAND...: records it into the folder `kernels`, and builds app.kiln from that.
prebuild() {
    expect 0 kiln record -o kernels -- "$@"
    expect 0 kiln build kernels -o app.kiln
}

# served HITS MISSES COMMAND...: runs it on app.kiln, and checks the counts.
served() {
    expect 0 kiln run --stats app.kiln -- "${@:3}"
    equal "$(sed -En 's/^kiln: ([0-9]+) hits? in .*, ([0-9]+) miss.*/\1 \2/p' err)" "$1 $2"
}

# printed LINE...: the last command's whole output.
printed() {
    equal "$(paste -sd ' ' out)" "$*"
}

# await FILE: waits until it exists.
await() {
    local _
    for _ in {1..1000}; do
        [[ ! -e $1 ]] || return 0
        sleep 0.02
    done
    fail "$1 never appeared"
}

# Makes `client` the steps of a build of a.cl that answers 5, on the fake driver, and prebuilds it.
prebuilt_client() {
    use_fake_driver
    answer a.cl 'N + 1'
    client=("$CLIENT" source=a.cl options=-DN=4 build run)
    prebuild "${client[@]}"
}
