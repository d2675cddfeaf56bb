# shellcheck shell=bash
# For the suites that look inside the binaries of tests/binaries/.

BINARIES=$ROOT/tests/binaries

# foreign OUT PLATFORM BINARY [SPARE [LOG]]: a bundle of uses.cl, whose device is named as BINARY is.
foreign() (
    cd "$BINARIES" || exit
    "$BUILD/tests/foreign_bundle" "$WORK/$1" uses.cl "$2" "$3" "${4:-/dev/null}" "${5:-/dev/null}" \
        tiled stacked spills
)
