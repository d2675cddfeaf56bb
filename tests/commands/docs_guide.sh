# shellcheck shell=bash
# Follows the README, and the pages on how it works, the machine, packaging and troubleshooting.
# shellcheck disable=SC2317 # `follow` calls the on_* functions
# shellcheck source=tests/manual.sh
source "$ROOT/tests/manual.sh"
# shellcheck source=tests/learning.sh
source "$ROOT/tests/learning.sh"

test_readme() {
    reader_at_home
    run_by scripts/check-install scripts/demo
    run_by .ci/run scripts/test
    run_by scripts/check-install 'scripts/install-deps build deb'
    run_by scripts/check-install scripts/make-deb
    run_by tests/packages/manual 'sudo apt-get install ./build/*.deb'
    on_c() { compiles_with 'cl_context context, const char *source, const char *options, cl_int status' "$1"; }
    follow README
}

test_how_it_works() {
    reader_at_home
    follow how-it-works
}

test_machine() {
    private_machine
    reader_at_home
    CACHE=$HOME/.cache/kiln
    follow machine 'Speed up applications that you do not change' 'Turn it on' 'Learning:1'
    await_jobs
    fresh_driver_cache && unset XDG_CACHE_HOME
    follow machine 'Learning:2' 'See what it saved' 'Manage your cache' 'Record an application'
    follow machine 'Make the first start fast' 'Turn it off'

    # From here on the machine has nothing to give.
    rm -r "$STORE"
    on_ini() {
        install -D scale.kiln /var/cache/scale/scale.kiln
        mapfile -t variables < <(sed 's/^Environment=//' "$1")
        expect 0 env "${variables[@]}" KILN_LOG=1 ./scale
        has "$WORK/err" 'from the bundle'
    }
    follow machine 'Without root'
    await_jobs
}

# tests/packages/manual follows the page with Kiln's own packages, and with apt.
test_packaging() {
    command -v dh dpkg-buildpackage || skip 'debhelper is not installed'
    private_machine
    reader_at_home
    kiln enable
    install -D "$ROOT/scripts/packaging/debhelper/dh_kiln" /usr/local/bin
    install -D -t /usr/share/perl5/Debian/Debhelper/Sequence "$ROOT/scripts/packaging/debhelper/kiln.pm"
    install -D <(echo no-check-builddeps) "$HOME/.config/dpkg/buildpackage.conf"
    # shellcheck disable=SC2016 # the stand-in expands it
    stand_in apt-get 'dpkg-deb --fsys-tarfile "$2" | tar -xC /usr/local --strip-components=2'
    follow packaging 'Debian'
    equal "$(dpkg-deb --field ../scale_1.0_*.deb Recommends)" kiln-machine

    mv /usr/local/share/kiln/bundles/scale.kiln "$BUNDLES"
    follow packaging 'A read-only image' "Without the machine's builds"
    kiln explain /var/cache/scale/scale.kiln
}

test_troubleshooting() {
    reader_at_home
    exits 1 'POCL_WORK_GROUP_METHOD=loops kiln explain scale.kiln'
    follow troubleshooting 'Find why a build missed'
}

test_troubleshooting_the_machines_builds() {
    private_machine
    reader_at_home
    make -s scale
    kiln record -o recording -- ./scale
    kiln build recording --source-only --quiet -o /usr/local/share/kiln/bundles/scale.kiln
    kiln enable
    kiln update
    export KILN_LEARN=0
    follow troubleshooting "The machine's builds lack it"
}

test_troubleshooting_has_every_reason() {
    sed -n 's/^ *\[KILN_REASON_[A-Z_]*\] = "\(.*\)",$/\1/p' "$ROOT/runtime/core/resolve/miss.c" | grep -vx none >reasons
    while read -r reason; do
        has "$ROOT/docs/troubleshooting.md" "| \`$reason\` |"
    done <reasons
}
