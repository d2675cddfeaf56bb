#include "compiler/build/reuse.h"

#include "compiler/print.h"

/* Every part is proven before any is copied, since the writer cannot take one back. */
static bool copy_entry(struct ledger *ledger, const struct kiln_bundle *bundle,
                       const struct kiln_entry *entry, struct kiln_arena *arena)
{
    static const enum kiln_section parts[] = {KILN_ENTRIES, KILN_BINARIES, KILN_SPARES};
    const struct kiln_key key = kiln_entry_key(entry->variant, entry->target);
    struct kiln_blob blobs[KILN_COUNT(parts)];
    size_t count = 0;
    for (; count < (kiln_entry_has_binary(entry) ? KILN_COUNT(parts) : 1); count++) {
        struct kiln_bytes stored;
        const kiln_status found = kiln_bundle_find(&blobs[count], bundle, parts[count], key, NULL);
        if (found == KILN_ERROR_NOT_FOUND && parts[count] == KILN_SPARES)
            break;
        if (found != KILN_OK ||
            kiln_bundle_read_stored(&stored, bundle, &blobs[count], arena, NULL) != KILN_OK)
            return false;
    }
    for (size_t i = 0; i < count && ledger->status == KILN_OK; i++)
        ledger->status =
            kiln_writer_copy(ledger->writer, parts[i], bundle, &blobs[i], ledger->error);
    return true;
}

bool reuse_entry(struct ledger *ledger, const struct job *job, struct kiln_key recipe,
                 const struct kiln_bundle *bundle)
{
    struct kiln_arena arena = {0};
    struct kiln_entry entry;
    const struct kiln_key key =
        kiln_entry_key(job->declarers->items[0].variant->key, job->device->key);
    const bool reused = bundle &&
                        kiln_bundle_get_entry(&entry, bundle, key, &arena, NULL) == KILN_OK &&
                        kiln_key_equal(entry.recipe, recipe) &&
                        (entry.state != KILN_ENTRY_FAILED || job->optional) &&
                        copy_entry(ledger, bundle, &entry, &arena);
    if (reused)
        ledger_reuse(ledger, job, &entry);
    kiln_arena_release(&arena);
    return reused;
}

static bool is_here(struct devices devices, struct kiln_key target)
{
    KILN_EACH (const struct device, device, devices)
        if (kiln_key_equal(device->key, target))
            return true;
    return false;
}

void reuse_other_targets(struct ledger *ledger, const struct kiln_bundle *bundle,
                         struct devices devices)
{
    size_t damaged = 0;
    const uint64_t targets = kiln_bundle_count(bundle, KILN_TARGETS);
    const uint64_t entries = kiln_bundle_count(bundle, KILN_ENTRIES);
    for (uint64_t i = 0; i < targets && ledger->status == KILN_OK; i++) {
        struct kiln_arena arena = {0};
        struct kiln_blob row;
        struct kiln_bytes bytes;
        if (kiln_bundle_row(&row, bundle, KILN_TARGETS, i, NULL) == KILN_OK &&
            kiln_bundle_read(&bytes, bundle, &row, &arena, NULL) == KILN_OK)
            ledger->status =
                kiln_writer_add(ledger->writer, KILN_TARGETS, row.key, bytes, ledger->error);
        else
            damaged++;
        kiln_arena_release(&arena);
    }
    for (uint64_t i = 0; i < entries && ledger->status == KILN_OK; i++) {
        struct kiln_arena arena = {0};
        struct kiln_entry entry;
        if (kiln_bundle_entry_at(&entry, bundle, i, &arena, NULL) != KILN_OK)
            damaged++;
        else if (!is_here(devices, entry.target))
            ++*(copy_entry(ledger, bundle, &entry, &arena) ? &ledger->result->kept : &damaged);
        kiln_arena_release(&arena);
    }
    if (damaged)
        print_warning("%s has %zu damaged item%s, which cannot be kept", bundle->path, damaged,
                      plural(damaged));
}

size_t count_other_targets(const struct kiln_bundle *bundle, struct devices devices)
{
    size_t count = 0;
    struct kiln_blob row;
    for (uint64_t i = 0; i < kiln_bundle_count(bundle, KILN_TARGETS); i++)
        count += kiln_bundle_row(&row, bundle, KILN_TARGETS, i, NULL) == KILN_OK &&
                 !is_here(devices, row.key);
    return count;
}
