# shellcheck shell=bash
# The machine-wide layer, and the builds of `kiln update`. scripts/check-machine tries the packages.
# shellcheck source=tests/machine.sh
source "$ROOT/tests/machine.sh"
# shellcheck source=tests/learning.sh
source "$ROOT/tests/learning.sh"

# runs NAME ANSWER OUTCOME [VARIABLE=VALUE...]: as a user with no home; OUTCOME is hit, miss or none.
runs() {
    expect 0 as_user env -u XDG_CACHE_HOME -u HOME KILN_LOG=1 "${@:4}" client source="$1.cl" build run
    equal "$(cat out)" "$2"
    equal "$(sed -En 's/^kiln: (hit|miss) .*/\1/p' err | grep . || echo none)" "$3"
}

# updates STATUS SUMMARY [OPTION...]
updates() {
    expect "$1" kiln update "${@:3}"
    equal "$(tail -n 1 out)" "$2"
}

states() {
    as_user kiln status --json | jq -r '[.bundles[].state, .stale] | join(" ")'
}

# A machine that is on, and has built a.cl, which answers 1.
ready_machine() {
    install_bundle a 1
    kiln enable -q
    updates 0 '1 built, 0 up to date, 0 removed, 0 failed'
}

# A folder that the builder can write, with the driver's log.
log_steps() {
    mkdir -m 777 /var/cache/log
    export FAKE_LOG=/var/cache/log/steps
}

# The ids of this machine's processes whose command line matches.
processes() {
    pgrep --ns $$ --nslist mnt -f "$1" || true
}

# await_step STEP: of a driver that hangs there. Whatever happens, its update ends with the test.
await_step() {
    trap 'processes "^kiln update" | xargs -r kill -KILL || true' EXIT
    until grep -qs "^$1" "$FAKE_LOG"; do
        # shellcheck disable=SC2046 # one id a word
        hurry $(processes '^kiln ')
        sleep 0.02
    done
}

test_enable_and_disable_leave_no_trace() {
    private_machine
    install_bundle a 1
    kiln update -q
    before=$(find /etc/OpenCL | sort && kiln devices)
    expect 1 as_user kiln enable
    has err 'this needs root'
    expect 1 as_user kiln update
    has err 'this needs root'
    equal "$(find /etc/OpenCL | sort && kiln devices)" "$before"
    runs a 1 none

    (umask 077 && kiln enable -q)
    expect 0 kiln enable
    has out 'already on'
    equal "$(as_user kiln status --json | jq -c '[.enabled, .layer, .warnings]')" \
        "[true,\"$PREFIX/lib/libkiln-machine.so\",[]]"
    runs a 1 hit
    expect 1 as_user kiln disable
    runs a 1 hit

    mv "$PREFIX/lib/libkiln-machine.so" .
    runs a 1 none
    expect 0 kiln status
    has out 'libkiln-machine.so is missing'
    kiln disable -q
    expect 0 kiln disable
    has out 'already off'
    equal "$(find /etc/OpenCL | sort && kiln devices)" "$before"
}

test_programs_do_not_notice() {
    private_machine
    ready_machine
    expect 0 as_user client source=a.cl build run spawn='! env | grep OPENCL_LAYERS'
    equal "$(cat out err)" 1
    list=/absent.so:$PREFIX/lib/libkiln-machine.so
    expect 0 env OPENCL_LAYERS="$list" KILN_LOG=1 client source=a.cl build spawn='printenv OPENCL_LAYERS'
    # Newer loaders cut the list at its first colon themselves.
    equal "$(cut -d: -f1 out) $(grep -c '^kiln: hit' err)" '/absent.so 1'
    runs a 1 miss KILN_DISABLE=1
    runs a 1 none KILN_MACHINE=0

    expect 0 kiln run --stats "$BUNDLES" -- env KILN_LOG=1 client source=a.cl build run
    equal "$(grep -c '^kiln: hit' err)" 1
    has err '1 hit in'
    expect 0 kiln record -o recorded -- env KILN_LOG=1 client source=a.cl build run
    lacks err 'kiln: hit'
    has recorded/kiln.yaml answer

    [[ -z ${TEST_SANITIZER:-} ]] || return 0
    chmod u+s "$PREFIX/bin/client"
    runs a 1 none
}

# ocl-icd reads freed memory for a vendor's function if a driver with no platform comes first.
test_the_platforms_and_their_functions_are_the_same() {
    private_machine
    cc -x c - -o look -DCL_TARGET_OPENCL_VERSION=110 -lOpenCL <<'END'
#include <CL/cl.h>
#include <stdio.h>
int main(void) {
    cl_uint count = 0;
    clGetPlatformIDs(0, NULL, &count);
    return printf("%u %d\n", count, !clGetExtensionFunctionAddress("clAbsentKiln")) < 0;
}
END
    kiln enable -q
    for newest in fake kiln; do
        cp "/etc/OpenCL/vendors/$newest.icd" . && mv "$newest.icd" /etc/OpenCL/vendors
        equal "$(./look) $(KILN_MACHINE=0 ./look)" '1 1 1 1'
    done
}

test_update_builds_what_is_stale_and_removes_what_is_gone() {
    private_machine
    log_steps
    install_bundle b 2
    install_bundle a 1
    equal "$(states)" 'stale stale true'
    kiln enable -q
    updates 0 '2 built, 0 up to date, 0 removed, 0 failed'
    equal "$(states)" 'built built false'
    owner=$(stat -c %u "$FAKE_LOG")
    expect 2 getent passwd "$owner"

    : >"$FAKE_LOG"
    before=$(ls -i "$STORE")
    updates 0 '0 built, 2 up to date, 0 removed, 0 failed'
    equal "$(cat "$FAKE_LOG")$(ls -i "$STORE")" "$before"

    install_bundle b 3
    equal "$(states)" 'built stale true'
    runs b 3 miss
    updates 0 '1 built, 1 up to date, 1 removed, 0 failed'
    runs b 3 hit
    mv "$BUNDLES/b.kiln" /usr/local/share/kiln/bundles
    rm "$BUNDLES/a.kiln"
    updates 0 '1 built, 0 up to date, 1 removed, 0 failed'
    runs a 1 miss
    runs b 3 hit
    updates 0 '1 built, 0 up to date, 0 removed, 0 failed' --force
}

test_libkiln_and_explain_find_the_machines_builds() {
    private_machine
    kiln build -q "$ROOT/tests/sample" --source-only -o "$BUNDLES/sample.kiln"
    expect 1 kiln explain "$BUNDLES/sample.kiln"
    kiln update -q
    expect 0 kiln explain "$BUNDLES/sample.kiln"
    equal "$(as_user ask "$BUNDLES/sample.kiln" sum -DN=1)" '111 bundle none'
    equal "$(KILN_MACHINE=0 ask "$BUNDLES/sample.kiln" sum -DN=1)" '111 source not-built'
    echo >>"$PREFIX/lib/libfake.so"
    expect 1 kiln explain "$BUNDLES/sample.kiln"
    has out 'libfake.so has changed since the last'
}

test_the_log_names_the_machines_builds_and_the_variable_that_hides_them() {
    private_machine
    install_bundle a 1
    kiln enable -q
    kiln update -q
    runs a 1 hit
    has err "from the machine's builds"
    runs a 1 miss KILN_SALT=pepper
    has err "other-target (the machine's builds have it, but salt is \"pepper\" here"
    KILN_SALT=pepper expect 1 kiln explain "$BUNDLES/a.kiln"
    has out 'miss, other-target'

    # The variable is not to blame for what the machine has not built at all.
    install_bundle b 2
    runs b 2 miss KILN_SALT=pepper
    has err "no-bundle (none of the machine's builds has it"
}

# Makes the driver a library that needs the fake one and $compiler, and builds for it.
driver_with_compiler() {
    compiler=$PREFIX/lib/libcompiler.so
    echo 'const char patch[] = "patch-1";' | cc -shared -x c - -o "$compiler"
    cc -shared -x c /dev/null -o "$PREFIX/lib/libdriver.so" -L"$PREFIX/lib" \
        -Wl,--no-as-needed,--enable-new-dtags,-rpath,"$PREFIX/lib" -lfake -lcompiler
    echo "$PREFIX/lib/libdriver.so" >/etc/OpenCL/vendors/fake.icd
    ready_machine
    runs a 1 hit
}

# patched FILE: a copy of the compiler with other contents, and the same size and time.
patched() {
    sed 's/patch-1/patch-2/' "$compiler" >"$1"
    touch -r "$compiler" "$1"
}

test_a_changed_compiler_library_is_never_served() {
    private_machine
    driver_with_compiler
    mkdir other && patched other/libcompiler.so
    runs a 1 miss LD_LIBRARY_PATH="$WORK/other"

    # The same contents again cost no build.
    touch -d 2001-01-01 "$compiler"
    runs a 1 hit
    updates 0 '0 built, 1 up to date, 0 removed, 0 failed'
    runs a 1 hit

    patched new && cat new >"$compiler" && touch -r new "$compiler"
    runs a 1 miss
    has err "$compiler has changed since the last"
    expect 0 kiln status
    has out "stale: the driver has changed: $compiler"
    updates 0 '1 built, 0 up to date, 1 removed, 0 failed'
    runs a 1 hit

    runs a 1 miss FAKE_VERSION=2
    FAKE_VERSION=2 updates 0 '1 built, 0 up to date, 1 removed, 0 failed'
    runs a 1 hit FAKE_VERSION=2
    rm /etc/OpenCL/vendors/fake.icd
    updates 0 '0 built, 0 up to date, 1 removed, 0 failed'
}

test_going_back_to_a_driver_that_was_on_the_disk_is_noticed() {
    private_machine
    mkdir "$PREFIX"/{new,old}
    cp "$PREFIX/lib/libfake.so" "$PREFIX/new" && cp "$PREFIX/lib/libfake.so" "$PREFIX/old"
    echo 1 >>"$PREFIX/old/libfake.so" && echo 2 >>"$PREFIX/new/libfake.so"
    touch -r "$PREFIX/new/libfake.so" "$PREFIX/old/libfake.so"
    ln -s new "$PREFIX/current"
    echo "$PREFIX/current/libfake.so" >/etc/OpenCL/vendors/fake.icd
    ready_machine
    runs a 1 hit
    ln -sfn old "$PREFIX/current"
    runs a 1 miss
    has err "$PREFIX/current/libfake.so has changed since the last"
    equal "$(states)" 'stale true'
    updates 0 '1 built, 0 up to date, 1 removed, 0 failed'
    runs a 1 hit
}

test_a_running_program_gets_nothing_of_a_newer_driver() {
    private_machine
    driver_with_compiler
    patched "$compiler.new"
    expect 0 env KILN_LOG=1 client source=a.cl build \
        spawn="mv $compiler.new $compiler && kiln update -q" source=a.cl build run
    equal "$(cut -d' ' -f2 err | paste -sd' ') $(cat out)" 'hit miss 1'
    runs a 1 hit
}

test_a_copied_image_still_hits_when_read_only() {
    private_machine
    driver_with_compiler
    mkdir -p /var/cache/image
    cp -a "$PREFIX/lib" "$STORE" /var/cache/image
    mount --bind -o ro /var/cache/image/lib "$PREFIX/lib"
    mount --bind -o ro /var/cache/image/kiln "$STORE"
    runs a 1 hit
    equal "$(states)" 'built false'
    expect 1 kiln update
    has err 'Read-only file system'
}

test_one_bad_bundle_or_driver_costs_only_itself() {
    private_machine
    for name in a b c d e; do install_bundle $name 1; done
    echo '#error no' >b.cl && kiln build -q b.cl --source-only -o "$BUNDLES/b.kiln" 2>/dev/null
    truncate -s 100 "$BUNDLES/c.kiln"
    chmod g+w "$BUNDLES/d.kiln"
    chown 65534 "$BUNDLES/e.kiln"
    install_bundle f 6
    echo 'void abort(void); __attribute__((constructor)) void crash(void) { abort(); }' |
        cc -shared -x c - -o "$PREFIX/lib/libcrash.so"
    echo "$PREFIX/lib/libcrash.so" >/etc/OpenCL/vendors/crash.icd
    updates 1 '2 built, 0 up to date, 0 removed, 5 failed'
    has err 'crash.icd: it crashed'
    has err "d.kiln: mend that with \`chmod go-w\`"
    equal "$(states)" 'built failed ignored ignored ignored built false'
    rm /etc/OpenCL/vendors/crash.icd
    kiln enable -q
    runs f 6 hit

    # A failure is tried three times, and then only reported.
    for tried in has has lacks; do
        updates 1 '0 built, 2 up to date, 0 removed, 4 failed'
        $tried err 'kiln: error: b.cl'
    done
    chmod o+w /usr/share/kiln
    updates 1 '0 built, 0 up to date, 3 removed, 6 failed'
    runs f 6 miss
}

test_a_bundle_counts_only_if_root_alone_decides_what_it_is() {
    private_machine
    install_bundle a 1
    mkdir /var/cache/{roots,users} && chown 65534 /var/cache/users
    mv "$BUNDLES/a.kiln" /var/cache/roots
    ln -s ../roots/a.kiln /var/cache/users/link
    ln -s /var/cache/users/link "$BUNDLES/b.kiln"
    ln -s ../../../../var/cache/roots/a.kiln "$BUNDLES/a.kiln"
    ln -s loop.kiln "$BUNDLES/loop.kiln"
    install -m 600 /var/cache/roots/a.kiln "$BUNDLES/private.kiln"
    updates 1 '1 built, 0 up to date, 0 removed, 3 failed'
    has err 'users other than root can write /var/cache/users'
    has err "private.kiln: mend that with \`chmod a+r\`"
    equal "$(states)" 'built ignored ignored ignored false'
}

test_a_damaged_or_untrusted_folder_is_a_miss_until_it_is_mended() {
    private_machine
    ready_machine
    build=$(echo "$STORE"/a-*.kiln)
    for damage in "truncate -s 300 $build" "rm $build" "chown 65534 $build" "chmod g+w $build" \
        "echo junk >$STORE/index" "rm $STORE/index && mkfifo $STORE/index" \
        "chmod o+w $STORE/index" "chmod 777 $STORE" "rm -r $STORE && touch $STORE"; do
        sh -c "$damage"
        runs a 1 miss
        equal "$(states)" 'stale true'
        expect 0 kiln update
        runs a 1 hit
    done
}

test_updates_wait_for_each_other_and_survive_a_kill() {
    private_machine
    ready_machine
    log_steps
    install_bundle b 2
    FAKE_FAULTS=load:hang kiln update -q &
    first=$!
    await_step load
    kiln update >second 2>&1 &
    second=$!
    runs a 1 hit
    timeout 20 sh -c 'until grep -q waiting second; do sleep 0.02; done'
    kill -KILL $first
    wait $second
    has second '1 built, 1 up to date'
    runs b 2 hit
    equal "$(find "$STORE" -mindepth 1 | wc -l)" 4
}

test_a_background_update_holds_no_pipe_and_stops_when_purged() {
    private_machine
    install_bundle a 1
    log_steps
    FAKE_FAULTS=load:hang sh -c 'kiln update --background 5>&1 2>&1 | cat'
    await_step load
    exec 9<"$STORE/lock"
    expect 1 flock -n 9
    rm -r "$STORE"
    flock 9
    [[ ! -e $STORE ]]
}

test_an_update_needs_no_standard_streams() {
    private_machine
    install_bundle a 1
    kiln update --background <&- >&- 2>&-
    while ids=$(processes '^kiln ') && [[ $ids ]]; do
        # shellcheck disable=SC2086 # one id a word
        hurry $ids
        sleep 0.02
    done
    equal "$(states)" 'built false'
}

test_the_builders_of_a_background_update_are_idle() {
    private_machine
    install_bundle a 1
    # The driver says how it is run, and so needs no processor to be left waiting.
    cc -shared -x c - -o "$PREFIX/lib/libtell.so" <<'END'
int system(const char *);
__attribute__((constructor)) void tell(void) {
    system("echo $(ps -o cls= $$) $(cut -d' ' -f2- /proc/self/autogroup) >>$FAKE_LOG");
}
END
    echo "$PREFIX/lib/libtell.so" >/etc/OpenCL/vendors/fake.icd
    log_steps
    mkfifo -m 666 "$FAKE_LOG"
    kiln update --background
    # It is started twice: to ask whether its devices are shared, and to list them.
    for _ in 1 2; do
        read -r line
        equal "$line" "IDL$([[ ! -e /proc/self/autogroup ]] || echo ' nice 19')"
    done <>"$FAKE_LOG"
    # shellcheck disable=SC2046 # one id a word
    hurry $(processes '^kiln ')
    flock "$STORE/lock" true
}

test_a_full_disk_keeps_what_was_built() {
    private_machine
    mkdir "$STORE" && mount -t tmpfs -o size=256k,mode=755 tmpfs "$STORE"
    ready_machine
    install_bundle b 2
    for _ in 1 2 3; do
        FAKE_PAD=1000000 updates 1 '0 built, 1 up to date, 0 removed, 1 failed'
    done
    has err 'No space left'
    runs a 1 hit
    updates 0 '1 built, 1 up to date, 0 removed, 0 failed'

    # What is stale makes room for what replaces it.
    fallocate -l 230K "$STORE/stale.kiln"
    FAKE_VERSION=2 FAKE_PAD=20000 updates 0 '2 built, 0 up to date, 3 removed, 0 failed'
}

test_bundles_are_named_by_folders_and_lists() {
    use_fake_driver
    mkdir folder empty
    for name in folder/a folder/b c; do
        echo "kernel void answer(global int *out) { out[0] = ${#name}; } // $name" >"${name#*/}.cl"
        kiln build -q "${name#*/}.cl" -o $name.kiln
    done
    echo junk | tee folder/notes.txt >folder/.hidden.kiln
    client=("$BUILD/tests/client" source=a.cl build source=b.cl build source=c.cl build run)
    expect 0 kiln run --strict folder:c.kiln -- sh -c 'cd folder/.. && "$@"' - "${client[@]}"
    equal "$(cat out err)" 1
    KILN_BUNDLE=$WORK/folder/ expect 0 kiln run --strict c.kiln -- "${client[@]}"
    expect 1 kiln run --strict folder:empty -- "${client[@]}"
    has err 'empty is a folder with no .kiln file'
}

test_a_manifests_limits_cost_a_user_no_binary() {
    private_machine
    install_bundle a 1
    echo 'programs: [{source: a.cl, limits: [{code_size: 0}, {kernel: absent, spills: 0}]}]' >kiln.yaml
    expect 1 kiln build . -o a.kiln
    kiln build -q . --source-only -o "$BUNDLES/a.kiln" 2>/dev/null
    kiln enable -q
    updates 0 '1 built, 0 up to date, 0 removed, 0 failed'
    lacks err limit
    runs a 1 hit
}
