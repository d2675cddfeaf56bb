# shellcheck shell=bash
# A Wine of one's own, with no network.

# leave_network STATUS "$@": starts the calling script again in a namespace that has no network. Where
# that is refused, it exits with STATUS.
leave_network() {
    [[ -z ${TEST_OFFLINE:-} ]] || return 0
    if ! unshare -n true; then
        echo "skip ${0##*/} under Wine: this user may not run \`unshare -n\`"
        exit "$1"
    fi
    # Debian's Wine fails to start whenever a random heap lies at an address that Windows fixes.
    local fixed=(setarch -R)
    "${fixed[@]}" true 2>/dev/null || fixed=()
    TEST_OFFLINE=1 exec unshare -n "${fixed[@]}" "$0" "${@:2}"
}

# start_wine FOLDER: makes the prefix there if it is not yet made. Its server stays until stop_wine.
start_wine() {
    export WINEPREFIX=$1 WINEDEBUG=-all
    export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe='
    TEST_WINE=$(command -v wine)
    # Debian's Wine finds its server under TMPDIR, and each test has its own.
    export TEST_WINE TEST_WINE_TMPDIR=${TMPDIR:-/tmp}
    unset DISPLAY WAYLAND_DISPLAY
    mkdir -p "$WINEPREFIX"
    wineserver -p
    # The services that this starts would otherwise keep a test's pipe open.
    LC_ALL=C.UTF-8 wine wineboot </dev/null >"$WINEPREFIX/boot.log" 2>&1 ||
        { cat "$WINEPREFIX/boot.log" >&2 && return 1; }
}

# It ends only the server of WINEPREFIX.
stop_wine() {
    [[ -z ${TEST_WINE:-} ]] || { wineserver -k && wineserver -w; } || true
}
