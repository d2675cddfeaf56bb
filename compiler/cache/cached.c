#include "compiler/cache/cached.h"

#include "cache/fail.h"

static kiln_status check_section(const struct kiln_bundle *bundle, enum kiln_section section,
                                 kiln_error **error)
{
    struct kiln_arena arena = {0};
    kiln_status status = KILN_OK;
    for (uint64_t i = 0; status == KILN_OK && i < kiln_bundle_count(bundle, section); i++) {
        struct kiln_blob row;
        struct kiln_bytes stored;
        status = kiln_bundle_row(&row, bundle, section, i, error);
        if (status == KILN_OK)
            status = kiln_bundle_read_stored(&stored, bundle, &row, &arena, error);
    }
    kiln_arena_release(&arena);
    return status;
}

kiln_status cached_read(struct cached *out, const struct kiln_bundle *bundle,
                        struct kiln_arena *arena, kiln_error **error)
{
    *out = (struct cached){0};
    static const enum kiln_section single[] = {KILN_TARGETS, KILN_PROGRAMS, KILN_VARIANTS};
    for (size_t i = 0; i < KILN_COUNT(single); i++)
        if (kiln_bundle_count(bundle, single[i]) != 1)
            return KILN_FAIL(error, KILN_ERROR_FORMAT, "%s is not an entry of a local cache",
                             bundle->path);
    kiln_status status = KILN_OK;
    for (uint32_t i = 0; status == KILN_OK && i < bundle->index_count; i++)
        status = check_section(bundle, bundle->indexes[i].section, error);

    struct kiln_blob target;
    struct kiln_program record;
    if (status || (status = kiln_bundle_row(&target, bundle, KILN_TARGETS, 0, error)) ||
        (status = kiln_bundle_target_at(&out->target, bundle, 0, arena, error)) ||
        (status = kiln_bundle_program_at(&record, bundle, 0, arena, error)) ||
        (status = program_unpack(&out->program, &record, bundle, arena, error)) ||
        (status = kiln_bundle_variant_at(&out->variant, bundle, 0, arena, error)))
        return status;
    out->target_key = target.key;
    if (kiln_bundle_count(bundle, KILN_ENTRIES))
        return kiln_bundle_entry_at(&out->entry, bundle, 0, arena, error);
    return KILN_OK;
}

kiln_status cached_load(struct cached *out, const struct kiln_local *local,
                        const struct kiln_local_file *file, struct kiln_arena *arena,
                        kiln_error **error)
{
    const struct kiln_bundle *bundle;
    const kiln_status status = kiln_local_read(&bundle, local, file->key, false, arena, error);
    if (status == KILN_ERROR_NOT_FOUND)
        return KILN_FAIL(error, status, "%s has just been evicted", file->path);
    return status == KILN_OK ? cached_read(out, bundle, arena, error) : status;
}
