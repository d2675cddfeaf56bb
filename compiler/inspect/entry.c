#include "compiler/inspect/entry.h"

#include "cache/fail.h"
#include "compiler/drivers/formats.h"
#include "runtime/core/resolve/family.h"

#include <stdlib.h>

static int compare_targets(const void *left, const void *right)
{
    const struct device *a = left, *b = right;
    int order = strverscmp(a->target.device_name, b->target.device_name);
    order = order ? order : strverscmp(a->target.driver_version, b->target.driver_version);
    return order ? order : kiln_key_compare(&a->key, &b->key);
}

kiln_status bundle_targets(struct devices *out, const struct kiln_bundle *bundle,
                           struct kiln_arena *arena, kiln_error **error)
{
    *out = (struct devices){0};
    for (uint64_t i = 0; i < kiln_bundle_count(bundle, KILN_TARGETS); i++) {
        struct kiln_blob row;
        struct device device = {0};
        kiln_status status = kiln_bundle_row(&row, bundle, KILN_TARGETS, i, error);
        if (status || (status = kiln_bundle_target_at(&device.target, bundle, i, arena, error)))
            return status;
        device.key = row.key;
        PUSH(arena, *out, device);
    }
    if (out->count)
        qsort(out->items, out->count, sizeof *out->items, compare_targets);
    return KILN_OK;
}

kiln_status entry_read(struct request *out, const struct kiln_bundle *bundle,
                       struct kiln_key variant, struct kiln_key target, struct kiln_arena *arena,
                       kiln_error **error)
{
    *out = (struct request){.kind = REQUEST_CHECK, .target = target};
    const struct kiln_key key = kiln_entry_key(variant, target);
    kiln_status status = kiln_bundle_get_entry(&out->entry, bundle, key, arena, error);
    if (status != KILN_OK || !kiln_entry_has_binary(&out->entry))
        return status;
    struct kiln_bytes code = {0};
    status = kiln_bundle_get(&code, bundle, KILN_DRIVER_CODE, key, arena, error);
    if (status != KILN_OK && status != KILN_ERROR_NOT_FOUND)
        return status;
    out->entry.driver_code = code;
    status = kiln_bundle_get(&out->binary, bundle, KILN_BINARIES, key, arena, error);
    if (status == KILN_ERROR_NOT_FOUND)
        return KILN_FAIL(error, KILN_ERROR_FORMAT, "%s is damaged: an entry lacks its binary",
                         bundle->path);
    if (status == KILN_OK)
        status = kiln_bundle_get(&out->spare, bundle, KILN_SPARES, key, arena, error);
    if (status == KILN_OK && is_part_of_its_spare(out->binary, arena)) {
        out->binary = out->spare;
        out->spare = (struct kiln_bytes){0};
    }
    return status == KILN_ERROR_NOT_FOUND ? KILN_OK : status;
}

kiln_status entry_misfit(const struct kiln_bundle *bundle, kiln_error **error)
{
    return KILN_FAIL(error, KILN_ERROR_FORMAT, "%s is damaged: an entry does not fit the rest",
                     bundle->path);
}

kiln_status entry_read_listed(struct request *out, const struct kiln_bundle *bundle,
                              struct kiln_key variant, struct kiln_key target,
                              struct kiln_arena *arena, kiln_error **error)
{
    const kiln_status status = entry_read(out, bundle, variant, target, arena, error);
    if (status != KILN_OK && status != KILN_ERROR_NOT_FOUND)
        return status;
    return status == KILN_OK && kiln_key_equal(out->entry.variant, variant) &&
                   kiln_key_equal(out->entry.target, target)
               ? KILN_OK
               : entry_misfit(bundle, error);
}

kiln_status entry_copy(struct kiln_writer *writer, const struct kiln_bundle *bundle,
                       const struct request *read, kiln_error **error)
{
    const struct kiln_key key = kiln_entry_key(read->entry.variant, read->entry.target);
    struct kiln_blob record;
    kiln_status status = kiln_bundle_find(&record, bundle, KILN_ENTRIES, key, error);
    if (status == KILN_OK)
        status = kiln_writer_copy(writer, KILN_ENTRIES, bundle, &record, error);
    if (status == KILN_OK && read->binary.size)
        status = kiln_writer_add(writer, KILN_BINARIES, key, read->binary, error);
    if (status == KILN_OK && read->spare.size)
        status = kiln_writer_add(writer, KILN_SPARES, key, read->spare, error);
    if (status == KILN_OK && read->entry.driver_code.size)
        status = kiln_writer_add(writer, KILN_DRIVER_CODE, key, read->entry.driver_code, error);
    return status;
}

struct kiln_key entry_target(const struct kiln_bundle *bundle, struct kiln_key variant,
                             const struct kiln_device *device)
{
    static const enum kiln_section sections[] = {KILN_BINARIES, KILN_ENTRIES};
    struct kiln_arena arena = {0};
    const struct kiln_target_keys targets = kiln_target_keys_of(device, &arena);
    kiln_arena_release(&arena);
    for (size_t section = 0; section < KILN_COUNT(sections); section++) {
        for (size_t i = 0; i < targets.count; i++) {
            struct kiln_blob row;
            const struct kiln_key key = kiln_entry_key(variant, targets.items[i]);
            if (kiln_bundle_find(&row, bundle, sections[section], key, NULL) == KILN_OK)
                return targets.items[i];
        }
    }
    return device->key;
}
