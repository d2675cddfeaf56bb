#include "compiler/diff/changes.h"

#include "cache/bundle/check.h"
#include "cache/fail.h"
#include "compiler/library/candidate_sets.h"

void changes_release(struct changes *changes)
{
    for (enum side side = 0; side < SIDES; side++) {
        library_release(&changes->libraries[side]);
        kiln_map_release(&changes->tunings[side]);
    }
    kiln_arena_release(&changes->arena);
}

bool causes_exist(const struct causes *causes)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (causes->details[cause])
            return true;
    return false;
}

bool changes_exist(const struct changes *changes)
{
    KILN_EACH (const struct target_change, change, changes->targets)
        if (target_has_changed(change))
            return true;
    return changes->programs.count || causes_exist(&changes->causes);
}

void cause_add(struct causes *causes, enum cause cause, const char *detail,
               struct kiln_arena *arena)
{
    const char **details = &causes->details[cause];
    if (!*details || !**details)
        *details = *detail ? FORMAT(arena, "%s", detail) : "";
    else if (!strstr(*details, detail))
        *details = FORMAT(arena, "%s, %s", *details, detail);
}

const char *change_text(const char *before, const char *after, struct kiln_arena *arena)
{
    return FORMAT(arena, "%s -> %s", before && *before ? before : "none",
                  after && *after ? after : "none");
}

void digest_add(struct kiln_key *digest, struct kiln_key key)
{
    for (size_t i = 0; i < sizeof key.bytes; i += sizeof(uint64_t))
        kiln_store64(digest->bytes + i,
                     kiln_load64(digest->bytes + i) + kiln_load64(key.bytes + i));
}

struct kiln_key launches_digest(struct kiln_launches launches)
{
    struct kiln_key digest = {{0}}, key;
    KILN_EACH (const struct kiln_launch, launch, launches) {
        must_succeed(kiln_fields_key(&key, &kiln_launch_schema, launch));
        digest_add(&digest, key);
    }
    return digest;
}

static kiln_status read_library(struct library *library, const char *path, kiln_error **error)
{
    library->needs_no_source = true;
    kiln_status status = kiln_bundle_open(&library->bundle, path, error);
    if (status == KILN_OK && library->bundle->actual_size < library->bundle->size)
        status = KILN_FAIL(error, KILN_ERROR_FORMAT, "%s is damaged: it is cut short", path);
    if (status == KILN_OK)
        status = kiln_bundle_check_all(library->bundle, error);
    return status == KILN_OK ? library_unpack(library, library->bundle, error) : status;
}

/*
 * A winner among tuned macros counts for the variant that has their default. Returns the digest of
 * the tunings that are for no variant here.
 */
static struct kiln_key digest_tunings(struct kiln_map *digests, const struct library *library,
                                      struct kiln_arena *arena)
{
    struct kiln_key others = {{0}};
    if (!library->tunings.count)
        return others;
    KILN_EACH (struct program *, program, library->programs)
        KILN_EACH (const struct kiln_variant, variant, (*program)->variants)
            must_succeed(kiln_map_put(digests, variant->key, NEW(arena, struct kiln_key, 1)));
    const struct candidate_sets sets = candidate_sets_of(library, arena);
    KILN_EACH (const struct candidate_set, set, sets)
        if (!kiln_map_get(digests, set->key))
            must_succeed(kiln_map_put(digests, set->key,
                                      kiln_map_get(digests, set->members.items[0].variant->key)));
    KILN_EACH (const struct kiln_tuning, tuning, library->tunings) {
        struct kiln_key key, *digest = kiln_map_get(digests, tuning->variant);
        struct kiln_tuning own = *tuning;
        if (digest)
            own.variant = (struct kiln_key){{0}};
        must_succeed(kiln_fields_key(&key, &kiln_tuning_schema, &own));
        digest_add(digest ? digest : &others, key);
    }
    return others;
}

static void compare_wholes(struct changes *changes)
{
    struct kiln_arena *arena = &changes->arena;
    struct kiln_key others[SIDES];
    for (enum side side = 0; side < SIDES; side++)
        others[side] = digest_tunings(&changes->tunings[side], &changes->libraries[side], arena);
    if (!kiln_key_equal(others[BEFORE], others[AFTER]))
        cause_add(&changes->causes, CAUSE_TUNINGS, "for no variant of it", arena);
    const bool stripped = changes->libraries[AFTER].no_source;
    if (stripped != changes->libraries[BEFORE].no_source)
        cause_add(&changes->causes, CAUSE_NO_SOURCE,
                  stripped ? "only the old one has source" : "only the new one has source", arena);
}

static kiln_status add_program(struct changes *changes, const struct program *before,
                               const struct program *after, kiln_error **error)
{
    struct program_change change = {.programs = {before, after}};
    if (before && after)
        compare_programs(&change, &changes->arena);
    const kiln_status status = compare_variants(&change, changes, error);
    KILN_EACH (const struct variant_change, variant, change.variants)
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            if (variant->causes.details[cause])
                cause_add(&change.causes, cause, "", &changes->arena);
    if (!before || !after || causes_exist(&change.causes) || change.variants.count)
        PUSH(&changes->arena, changes->programs, change);
    return status;
}

kiln_status changes_find(struct changes *changes, const char *const paths[SIDES],
                         kiln_error **error)
{
    struct library *before = &changes->libraries[BEFORE], *after = &changes->libraries[AFTER];
    kiln_status status = read_library(before, paths[BEFORE], error);
    if (status == KILN_OK)
        status = read_library(after, paths[AFTER], error);
    if (status != KILN_OK)
        return status;
    compare_wholes(changes);
    status = compare_targets(changes, error);
    KILN_EACH (struct program *, program, before->programs)
        if (status == KILN_OK)
            status =
                add_program(changes, *program, library_find(after, (*program)->record.name), error);
    KILN_EACH (struct program *, program, after->programs)
        if (status == KILN_OK && !library_find(before, (*program)->record.name))
            status = add_program(changes, NULL, *program, error);
    return status;
}
