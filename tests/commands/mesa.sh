# shellcheck shell=bash
# The entries of Mesa's cache: carried in a bundle, and put in place. The fake driver plays a current
# Rusticl, which compiles as it starts. tests/newer/mesa.sh has the real one; the last tests here run
# on the system's.
# shellcheck source=tests/machine.sh
source "$ROOT/tests/machine.sh"
# shellcheck source=tests/learning.sh
source "$ROOT/tests/learning.sh"
# shellcheck source=tests/mesa.sh
source "$ROOT/tests/mesa.sh"

APP=(client source=a.cl build run)

play_rusticl() {
    export FAKE_PLATFORM=rusticl FAKE_MESA=1 FAKE_VERSION=26.2.0 FAKE_DEVICES=llvmpipe
}

set_up() {
    use_fake_driver
    play_rusticl
    PATH+=:$BUILD/tests
    printf 'kernel void %s(global int *out) { out[0] = 5; }\n' answer probe >a.cl
    build a.cl -o a.kiln
    new_mesa_cache
}

build() {
    expect 0 kiln build -q "$@"
}

# compiles STEPS COMMAND...: the driver compiles just that: `own` as it starts, `lower` for a binary.
compiles() {
    rm -f log && install -m 666 /dev/null log
    FAKE_LOG=$WORK/log expect 0 "${@:2}"
    equal "$(grep -oE '^(own|lower|build)' log | paste -sd' ' || true)" "$1"
}

# serves STEPS BUNDLE [VARIABLE=VALUE]...: the same for a run of the program on an empty cache.
serves() {
    new_mesa_cache
    compiles "$1" env "${@:3}" kiln run --strict "$2" -- "${APP[@]}"
    equal "$(<out)" 5
}

test_every_route_leaves_nothing_to_compile() {
    set_up
    equal "$(states a.kiln)" finished
    serves '' a.kiln
    equal "$(mesa_entries | wc -l) $(counted_size)" "2 $(real_size)"
    compiles '' kiln run a.kiln -- "${APP[@]}"
    equal "$(counted_size)" "$(real_size)"
    for how in first memory threaded; do
        new_mesa_cache
        compiles '' prepared $how a.kiln
    done
    # With no call before the driver's start, only the driver's own code comes too late.
    new_mesa_cache
    compiles own ask a.kiln probe ''
    compiles 'own lower' env XDG_CACHE_HOME="$WORK/other" by_name a.kiln a.cl ''
}

test_damaged_entries_are_replaced() {
    set_up
    serves '' a.kiln
    damage() { mesa_entries | LC_ALL=C xargs -d '\n' sed -i 's/ code / coda /'; }
    damage
    compiles '' kiln run a.kiln -- "${APP[@]}"
    equal "$(counted_size)" "$(real_size)"
    damage
    compiles own ask a.kiln probe ''
    compiles '' ask a.kiln probe ''

    # What a killed writer left is used up, and an entry that Mesa is writing is left to it.
    entry=$(mesa_entries | xargs -d '\n' grep -l 'own code')
    rm "$entry" && seq 1000 >"$entry.tmp"
    compiles own flock "$entry.tmp" kiln run a.kiln -- prepared never
    rm "$entry"
    compiles '' kiln run a.kiln -- prepared never
    equal "$(mesa_entries | wc -l)" 2
}

test_the_users_settings_are_followed() {
    set_up
    serves '' a.kiln MESA_SHADER_CACHE_DIR="$WORK/new/folder"
    [[ ! -e $XDG_CACHE_HOME/mesa_shader_cache ]]
    mkdir home
    serves '' a.kiln -u XDG_CACHE_HOME HOME="$WORK/home"
    [[ -d home/.cache/mesa_shader_cache ]]
    for setting in MESA_SHADER_CACHE_DISABLE=true MESA_DISK_CACHE_SINGLE_FILE=1 MESA_DISK_CACHE_MULTI_FILE=no \
        MESA_GLSL_CACHE_DISABLE=Yes MESA_SHADER_CACHE_DIR=/dev/null MESA_GLSL_CACHE_DIR=/dev/null; do
        serves 'own lower' a.kiln $setting
        equal "$(ls "$TMPDIR")" ''
    done
    serves 'own lower' a.kiln MESA_DISK_CACHE_DATABASE=1
    equal "$(grep -aoE '(own|lower) code' "$XDG_CACHE_HOME"/mesa_shader_cache_db/part0/mesa_cache.db | wc -l)" 2

    # One block is all that fits. Kiln evicts nothing to make room.
    serves lower a.kiln MESA_SHADER_CACHE_MAX_SIZE=4K
    # Whatever they are, a build gets the entries.
    MESA_SHADER_CACHE_DISABLE=true MESA_DISK_CACHE_DATABASE=1 build a.cl -o b.kiln
    cmp a.kiln b.kiln
}

test_a_home_that_cannot_be_written_gets_a_private_cache() {
    set_up
    serves '' a.kiln -u XDG_CACHE_HOME HOME=/dev/null
    [[ -d $TMPDIR/kiln-driver-cache-$EUID/mesa_shader_cache ]]
    serves '' a.kiln -u XDG_CACHE_HOME HOME="$WORK/removed"
    [[ ! -e removed ]]
    rm -r "$TMPDIR"/kiln-driver-cache-*
    XDG_CACHE_HOME=/dev/null compiles '' prepared first a.kiln
    XDG_CACHE_HOME=/dev/null compiles own prepared threaded a.kiln
}

# Whoever can write a folder on the way could put a cache of their own there, after the check.
test_a_private_cache_lies_below_no_folder_that_others_can_write() {
    set_up
    mkdir -m 777 open
    mkdir -m 700 open/mine safe
    ln -s "$WORK/safe" open/link
    for parent in mine link; do
        serves '' a.kiln -u XDG_CACHE_HOME HOME=/dev/null XDG_RUNTIME_DIR="$WORK/open/$parent"
        equal "$(ls open/$parent/)" ''
    done
    [[ -d $TMPDIR/kiln-driver-cache-$EUID ]]
}

test_a_limit_on_the_size_of_files_ends_no_program() {
    set_up
    equal "$(ulimit -f 0 && kiln run a.kiln -- echo ran)" ran
}

test_another_users_cache_is_left_alone() {
    ((EUID == 0)) || skip 'it needs root'
    set_up
    chown 65534 "$XDG_CACHE_HOME"
    expect 0 kiln run a.kiln -- true
    equal "$(ls "$XDG_CACHE_HOME")" ''
}

test_entries_of_other_settings_stay_out() {
    set_up
    serves 'own lower' a.kiln LP_NATIVE_VECTOR_WIDTH=128 KILN_LOG=1
    has err 'does not fit'
    for setting in GCM=0 AMD_IMAGE_OPCODES=false AMD_FORCE_SHADER_USE_ACO=1; do
        serves 'own lower' a.kiln $setting
    done
    serves '' a.kiln LP_NUM_THREADS=1
    RUSTICL_DEBUG=no_variants build a.cl -o b.kiln
    serves 'own lower' b.kiln
    # A merge has both, and a build makes the ones for its own settings.
    expect 0 kiln merge -q a.kiln b.kiln -o both.kiln
    equal "$(<err)" ''
    serves '' both.kiln
    equal "$(mesa_entries | wc -l)" 2
    serves '' both.kiln RUSTICL_DEBUG=no_variants
    build a.cl -o b.kiln
    cmp a.kiln b.kiln
}

test_only_llvmpipes_entries_are_for_a_number_of_processors() {
    (($(nproc) > 1)) || skip 'it needs two processors'
    set_up
    serves 'own lower' a.kiln "${ON_ONE_PROCESSOR[@]}"
    expect 0 "${ON_ONE_PROCESSOR[@]}" kiln build -q a.kiln -o one.kiln
    serves '' one.kiln "${ON_ONE_PROCESSOR[@]}"
    export FAKE_DEVICES=Mali
    build a.cl -o gpu.kiln
    serves '' gpu.kiln "${ON_ONE_PROCESSOR[@]}"
    # The GPU's own entry still fits, but the processor's beside it must be made again.
    FAKE_DEVICES=llvmpipe,Mali
    build a.cl -o two.kiln
    expect 0 "${ON_ONE_PROCESSOR[@]}" kiln build -q a.cl -o two.kiln
    new_mesa_cache
    compiles '' "${ON_ONE_PROCESSOR[@]}" kiln run --strict two.kiln -- "${APP[@]}"
}

test_a_driver_that_would_run_the_kernel_is_not_given_it() {
    set_up
    FAKE_MESA=counts FAKE_LOG=$WORK/steps build a.cl -o b.kiln
    has err 'cannot be made to compile a kernel without running it'
    equal "$(states b.kiln)" plain
    # Each worker that tried has run the harmless kernel, which has no options, and no other.
    echo 'programs: [{source: a.cl, options: -DMINE}]' >kiln.yaml
    FAKE_MESA=counts FAKE_LOG=$WORK/steps build kiln.yaml -o b.kiln
    equal "$(grep '^launch' steps | sort -u)" 'launch llvmpipe []'
}

test_a_crash_in_finishing_leaves_the_plain_binary() {
    set_up
    echo 'programs: [{source: a.cl, options: -DMINE}]' >kiln.yaml
    FAKE_FAULTS=empty:crash:MINE build kiln.yaml -o b.kiln
    has err 'not finished, since then the driver crashed'
    equal "$(states b.kiln)" plain
    build kiln.yaml -o b.kiln
    equal "$(states b.kiln)" finished
}

test_they_go_through_rebuild_merge_and_stripping() {
    set_up
    expect 0 kiln verify a.kiln
    new_mesa_cache # or the command would remember what the driver compiled for `verify`
    compiles own kiln build -q a.kiln -o b.kiln
    cmp a.kiln b.kiln
    FAKE_DEVICES=Mali build a.cl -o b.kiln
    kiln merge -q b.kiln --drop Mali -o dropped.kiln
    cmp a.kiln dropped.kiln
    build a.cl -o bare.kiln --no-source
    kiln merge -q a.kiln --no-source -o stripped.kiln 2>/dev/null
    for bundle in b bare stripped; do
        serves '' $bundle.kiln
    done

    # Left out, they stay out: for every target, and in a build from that bundle.
    build b.kiln -o none.kiln --no-driver-code --level 0
    build none.kiln -o none.kiln
    equal "$(states none.kiln) $(grep -ac ' code ' none.kiln || true)" 'plain plain 0'
    serves 'own lower' none.kiln
    build none.kiln -o none.kiln --driver-code
    serves '' none.kiln
}

test_damage_in_the_bundle_costs_only_time() {
    set_up
    build a.cl -o a.kiln --level 0
    LC_ALL=C sed -i 's/lower code/lower coda/' a.kiln
    expect 1 kiln verify a.kiln
    serves lower a.kiln
    build a.cl -o a.kiln
    serves '' a.kiln
}

# Its binary is for another build of the fake driver, but the driver's own entry has not changed.
test_the_golden_bundle_has_its_entries_placed() {
    set_up
    golden=$ROOT/tests/golden/v2-mesa.kiln
    FAKE_DEVICES=Mali compiles '' kiln run "$golden" -- prepared never
    new_mesa_cache
    FAKE_DEVICES=Mali RUSTICL_DEBUG=no_variants compiles '' kiln run "$golden" -- prepared never
    expect 0 kiln verify "$golden"
    kiln merge -q "$golden" -o copy.kiln --level 0
    equal "$(states copy.kiln) $(grep -ao 'lower code' copy.kiln | wc -l)" 'finished 2'
}

test_the_machines_builds_serve_a_user_with_no_home() {
    private_machine
    play_rusticl
    install_bundle a 5
    kiln enable -q
    "${ON_ONE_PROCESSOR[@]}" kiln update -q
    install -d -o 65534 -m 700 home run
    user=(as_user env -u XDG_CACHE_HOME XDG_RUNTIME_DIR="$WORK/run" taskset -c "$(taskset -cp 1 | sed 's/.* //')")
    for home in "$WORK/home" /nonexistent; do
        equal "$(ls run)" ''
        # shellcheck disable=SC2016 # the child expands it
        compiles '' "${user[@]}" env HOME="$home" "${APP[@]}" 'spawn=echo ${MESA_SHADER_CACHE_DIR-unset}'
        equal "$(paste -sd' ' out)" '5 unset'
    done
    compiles 'own build' "${user[@]}" env HOME=/nonexistent KILN_MACHINE=0 "${APP[@]}"
    expect 0 kiln update
    has out '0 built'
    RUSTICL_DEBUG=no_variants expect 0 kiln update
    has out '1 built'
}

test_a_loader_with_no_layers_is_left_with_no_variable() {
    private_machine
    play_rusticl
    install_bundle a 5
    kiln update -q
    equal "$(env -u XDG_CACHE_HOME HOME=/dev/null "$BUILD/tests/no_layers" "$PREFIX/lib/libkiln-machine.so" \
        MESA_SHADER_CACHE_DIR)" 'set unset'
}

test_run_with_no_bundle_learns_the_drivers_own_code() {
    set_up
    export KILN_CACHE_DIR=$WORK/learned
    expect 0 kiln run -- "${APP[@]}"
    new_mesa_cache
    compiles '' kiln run --strict -- "${APP[@]}"
    equal "$(<out)" 5
}

test_learning_keeps_the_drivers_own_code_once() {
    private_machine
    play_rusticl
    kiln enable -q
    export KILN_LEARN=1 KILN_CACHE_DIR=$WORK/learned
    CACHE=$KILN_CACHE_DIR
    echo 'kernel void answer(global int *out) { out[0] = N; }' >a.cl
    app=(client source=a.cl options=-DN=1 build run source=a.cl options=-DN=2 build run)
    expect 0 "${app[@]}"
    await_jobs
    new_mesa_cache
    compiles '' "${app[@]}"
    equal "$(kiln cache --json | jq -r '[.entries[].state] | join(" ")')" 'finished finished'
    kiln merge -q learned -o learned.kiln
    kiln cache clear -q
    equal "$(find learned -name '*.kiln')" ''
    new_mesa_cache
    compiles '' kiln run learned.kiln -- "${app[@]}"
}

# ---- The system's Rusticl --------------------------------------------------------------------------

test_llvmpipe_compiles_nothing_for_any_launch() {
    use_drivers rusticl
    no_launch_compiles
}

test_cache_finish_adds_llvmpipes_entries() {
    use_drivers rusticl
    export KILN_CACHE_DIR=$WORK/cache
    echo 'kernel void answer(global int *out) { out[0] = 5; }' >a.cl
    app=(env OPENCL_LAYERS="$BUILD/lib/libkiln-layer.so" "$BUILD/tests/client" source=a.cl build run)
    expect 0 "${app[@]}"
    new_mesa_cache
    (($(mesa_misses "${app[@]}") > 0))
    expect 0 kiln cache finish
    new_mesa_cache
    equal "$(mesa_misses "${app[@]}") $(<out)" '0 5'
}
