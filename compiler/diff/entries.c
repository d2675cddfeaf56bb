/*
 * Comparing a variant's binaries. Some compilers put a time or a temporary name in theirs, so other
 * bytes alone are no change: a binary is judged by its inputs, its state and its figures.
 */
#include "cache/file.h"
#include "compiler/diff/changes.h"
#include "compiler/inspect/entry.h"
#include "compiler/inspect/figures.h"

/* One variant on one target, before and after. */
struct comparison {
    struct changes *changes;
    struct variant_change *variant;
    struct target_change *target;
    struct kiln_arena arena;
    struct request stored[SIDES]; /* zeroed where there is no entry */
};

bool figure_has_changed(const struct kernel_change *change, enum figure figure)
{
    const struct kernel_code *before = change->codes[BEFORE], *after = change->codes[AFTER];
    return before && after && before->known[figure] && after->known[figure] &&
           before->figures[figure] != after->figures[figure];
}

static bool kernel_has_changed(const struct kernel_change *change)
{
    const struct kernel_code *before = change->codes[BEFORE], *after = change->codes[AFTER];
    if (!before || !after)
        return true;
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        /* Spills that are merely counted in another unit are the same. */
        const bool comparable =
            figure != FIGURE_SPILLS || !before->figures[figure] || !after->figures[figure];
        if (comparable && figure_has_changed(change, figure))
            return true;
    }
    return false;
}

static void compare_kernels(struct entry_change *change, struct comparison *comparison)
{
    struct kiln_arena *arena = &comparison->arena, *kept = &comparison->changes->arena;
    struct kernel_codes codes[SIDES];
    for (enum side side = 0; side < SIDES; side++)
        codes[side] = figures_of(&comparison->stored[side],
                                 &comparison->target->targets[side]->target, arena);
    struct pairing pairing = pairing_start(codes[BEFORE].count, codes[AFTER].count, arena);
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; i < codes[side].count; i++)
            pairing.keys[side][i] = kiln_key_of_text(codes[side].items[i].name);
    pairing_round(&pairing);
    const struct pairs pairs = pairing_list(&pairing, arena);
    KILN_EACH (const struct pair, pair, pairs) {
        struct kernel_change kernel = {
            {PAIRED(pair, BEFORE, codes[BEFORE]), PAIRED(pair, AFTER, codes[AFTER])}};
        if (!kernel_has_changed(&kernel))
            continue;
        for (enum side side = 0; side < SIDES; side++)
            if (kernel.codes[side])
                kernel.codes[side] = figures_copy(kernel.codes[side], kept);
        PUSH(kept, change->kernels, kernel);
    }
}

static bool same_binaries(const struct comparison *comparison)
{
    return kiln_key_equal(kiln_key_of_bytes(comparison->stored[BEFORE].binary),
                          kiln_key_of_bytes(comparison->stored[AFTER].binary));
}

static bool both_stripped_alike(const struct changes *changes)
{
    return changes->libraries[BEFORE].no_source == changes->libraries[AFTER].no_source;
}

/* A target's key does not cover all of its compiler. Entries tell of the rest. */
static void compare_compilers(struct comparison *comparison)
{
    struct changes *changes = comparison->changes;
    struct causes *causes = &comparison->target->causes;
    const struct kiln_entry *before = &comparison->stored[BEFORE].entry;
    const struct kiln_entry *after = &comparison->stored[AFTER].entry;
    if (causes->details[CAUSE_DRIVER])
        return;
    KILN_EACH (const struct kiln_driver_file, old, before->built_with) {
        KILN_EACH (const struct kiln_driver_file, file, after->built_with) {
            const char *name = kiln_base_name(file->path);
            if (!strcmp(kiln_base_name(old->path), name) && !kiln_key_equal(old->key, file->key))
                cause_add(causes, CAUSE_DRIVER, FORMAT(&comparison->arena, "another %s", name),
                          &changes->arena);
        }
    }

    /* Only a family's recipe has its compiler's files, among the causes that are ruled out here. */
    if (kiln_target_is_family(&comparison->target->targets[AFTER]->target) &&
        !causes_exist(causes) && !causes_exist(&comparison->variant->causes) &&
        both_stripped_alike(changes) && before->state == after->state &&
        !kiln_key_equal(before->recipe, after->recipe) && !same_binaries(comparison))
        cause_add(causes, CAUSE_DRIVER, "another build of its compiler", &changes->arena);
}

/* Returns whether anything but the binary itself accounts for another binary. */
static bool add_target_causes(struct comparison *comparison)
{
    static const enum cause keyed[] = {CAUSE_DRIVER, CAUSE_ENVIRONMENT};
    for (size_t i = 0; i < KILN_COUNT(keyed); i++)
        if (comparison->target->causes.details[keyed[i]])
            cause_add(&comparison->variant->causes, keyed[i], "", &comparison->changes->arena);
    return causes_exist(&comparison->variant->causes);
}

static void compare_binaries(struct entry_change *change, struct comparison *comparison)
{
    struct changes *changes = comparison->changes;
    struct causes *causes = &comparison->variant->causes;
    if (!causes->details[CAUSE_TUNINGS] && change->states[BEFORE] == change->states[AFTER] &&
        !kiln_key_equal(launches_digest(comparison->stored[BEFORE].entry.baked),
                        launches_digest(comparison->stored[AFTER].entry.baked)))
        cause_add(causes, CAUSE_LAUNCHES, "", &changes->arena);
    compare_compilers(comparison);
    compare_kernels(change, comparison);
    if (change->kernels.count) {
        if (!add_target_causes(comparison))
            cause_add(causes, CAUSE_BINARY, "", &changes->arena);
    } else if (!causes_exist(causes) && !causes_exist(&comparison->target->causes) &&
               both_stripped_alike(changes) && !same_binaries(comparison)) {
        changes->other_bytes++;
        if (changes->binaries_count)
            cause_add(causes, CAUSE_BINARY, "", &changes->arena);
    }
}

/* It saves inflating all that two releases of a library share. */
static bool is_stored_alike(const struct comparison *comparison)
{
    const struct library *libraries = comparison->changes->libraries;
    struct kiln_key keys[SIDES];
    for (enum side side = 0; side < SIDES; side++)
        keys[side] = kiln_entry_key(comparison->variant->variants[side]->key,
                                    comparison->target->targets[side]->key);
    return kiln_key_equal(keys[BEFORE], keys[AFTER]) &&
           kiln_bundle_holds_the_same(libraries[BEFORE].bundle, libraries[AFTER].bundle,
                                      KILN_ENTRIES, keys[AFTER]) &&
           kiln_bundle_holds_the_same(libraries[BEFORE].bundle, libraries[AFTER].bundle,
                                      KILN_BINARIES, keys[AFTER]);
}

static kiln_status compare_entry(struct comparison *comparison, kiln_error **error)
{
    struct changes *changes = comparison->changes;
    struct variant_change *variant = comparison->variant;
    struct entry_change change = {.target = comparison->target};
    for (enum side side = 0; side < SIDES; side++) {
        struct request *stored = &comparison->stored[side];
        const kiln_status status =
            entry_read(stored, changes->libraries[side].bundle, variant->variants[side]->key,
                       comparison->target->targets[side]->key, &comparison->arena, error);
        if (status == KILN_OK)
            change.states[side] = entry_state_name(stored->entry.state);
        else if (status != KILN_ERROR_NOT_FOUND)
            return status;
    }
    const bool other_state = change.states[BEFORE] != change.states[AFTER];
    if (other_state) {
        add_target_causes(comparison);
        cause_add(&variant->causes, CAUSE_STATE, "", &changes->arena);
    }
    if (kiln_entry_has_binary(&comparison->stored[BEFORE].entry) &&
        kiln_entry_has_binary(&comparison->stored[AFTER].entry))
        compare_binaries(&change, comparison);
    if (other_state || change.kernels.count)
        PUSH(&changes->arena, variant->entries, change);
    return KILN_OK;
}

kiln_status compare_entries(struct variant_change *change, struct changes *changes,
                            kiln_error **error)
{
    kiln_status status = KILN_OK;
    KILN_EACH (struct target_change, target, changes->targets) {
        struct comparison comparison = {changes, change, .target = target};
        if (status == KILN_OK && target->targets[BEFORE] && target->targets[AFTER] &&
            !is_stored_alike(&comparison))
            status = compare_entry(&comparison, error);
        kiln_arena_release(&comparison.arena);
    }
    return status;
}
