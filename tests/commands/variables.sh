# shellcheck shell=bash
# A variable that changes a driver's code is in the target's key, for that driver alone.
# shellcheck source=tests/fleet.sh
source "$ROOT/tests/fleet.sh"

# The rows of the manual's table, each as "PLATFORM|VARIABLE VARIABLE...".
documented() {
    # shellcheck disable=SC2016 # the backticks are Markdown's
    sed -n '/^### Variables in the target key/,/^## /s/^| `\([^`]*\)` | /\1|/p' "$ROOT/docs/format.md" |
        sed -E 's/, each also after.*//; s/`( and|,|;) `/ /g; s/`( \|)?//g'
}

test_each_variable_in_the_manual_is_a_miss_that_names_it() {
    use_fake_driver
    make_library
    local platform names name count=0
    while IFS='|' read -r platform names; do
        export FAKE_PLATFORM=$platform
        kiln build -q lib -o a.kiln --prune
        serves a.kiln
        for name in $names; do
            expect 1 env "$name=1" kiln explain a.kiln
            has out "$name=1"
            count=$((count + 1))
        done
    done < <(documented)
    ((count >= 29)) || fail "only $count variables were tried"
}

test_a_bundle_serves_only_the_value_that_it_was_built_with() {
    use_fake_driver
    make_library
    export FAKE_PLATFORM=AMD
    GPU_ENABLE_WAVE32_MODE=1 kiln build -q lib -o a.kiln
    GPU_ENABLE_WAVE32_MODE=1 serves a.kiln
    GPU_ENABLE_WAVE32_MODE=1 InjectApiBuildOptions=-DX serves a.kiln
    GPU_ENABLE_WAVE32_MODE=0 misses a.kiln other-target
    misses a.kiln other-target
}
