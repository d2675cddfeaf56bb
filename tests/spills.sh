# shellcheck shell=bash
# For the suites that set limits on the kernels of tests/binaries/uses.cl.
# shellcheck disable=SC2016 # the backticks are in messages
# shellcheck source=tests/foreign.sh
source "$ROOT/tests/foreign.sh"

# limits LIBRARY [PROGRAM]: the library `lib` of uses.cl, with these on lines 1 and 4.
limits() {
    mkdir -p lib
    cp "$BINARIES/uses.cl" lib
    printf 'limits: %s\nprograms:\n- source: uses.cl\n  limits: %s\n' "$1" "${2:-}" >lib/kiln.yaml
}

# spills_and_limits TARGET: of the real compiler, on the kernel of uses.cl that needs 272 registers.
spills_and_limits() {
    # A driver's compiler takes OpenCL's own functions, and may lack clang's.
    sed 's/defined(__[A-Z]*__)/0/' "$BINARIES/uses.cl" >uses.cl
    local BINARIES=$WORK
    limits '' ''
    expect 0 kiln build lib -o a.kiln --target "$1"
    expect 0 kiln build -q lib -o a.kiln --target "$1"
    equal "$(grep -c 'lib/uses.cl: warning: kernel "spills" spills [1-9]' err) $(grep -c 'kernel "' err)" '1 1'
    expect 0 kiln build -q lib -o a.kiln --target "$1" -w
    lacks err spills
    expect 1 kiln build -q lib -o a.kiln --target "$1" -Werror
    has err 'error: kernel "spills" spills'
    kiln show a.kiln
    # NVIDIA's OpenCL compiler adds a word of its own to a kernel's local memory.
    equal "$(kiln show a.kiln --json | jq -c '[.targets[0].kernels[] | select(.kernel != "stacked") |
        [.kernel, .spills, .local_memory - .local_memory % 8, .registers > 0, .code_size > 0]]')" \
        '[["spills",true,0,true,true],["tiled",false,384,true,true]]'

    limits '{spills: 0}' '{kernel: stacked, spills: any}'
    expect 1 kiln build lib -o a.kiln --target "$1"
    has err 'kernel "spills" is past its limit: `spills` is'
    has err 'lib/kiln.yaml:1:18 allows 0'
    has out '0 built, 1 reused, 1 failed'
    lacks err warning
    for _ in built reused; do
        expect 1 kiln build lib -o stripped.kiln --target "$1" --no-source
        has err 'kernel "spills" is past its limit'
    done
    limits '' '{kernel: spills, spills: any}'
    expect 0 kiln build -q lib -o a.kiln --target "$1" -Werror
}
