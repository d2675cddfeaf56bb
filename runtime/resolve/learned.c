#include "runtime/resolve/learned.h"

#define T struct kiln_learned
KILN_SCHEMA(kiln_learned_schema, T,                //
            KILN_FIELD(1, U32, T, attempts, NULL), //
            KILN_FIELD(2, RECORD, T, driver, &kiln_driver_files_schema));
#undef T

kiln_status kiln_learned_read(struct kiln_learned *out, const struct kiln_bundle *entry,
                              struct kiln_arena *arena, kiln_error **error)
{
    *out = (struct kiln_learned){0};
    if (!kiln_bundle_count(entry, KILN_LEARNED))
        return KILN_ERROR_NOT_FOUND;
    return kiln_bundle_record(out, &kiln_learned_schema, entry, KILN_LEARNED, NULL, 0, arena,
                              error);
}

bool kiln_learned_is_stale(const struct kiln_bundle *entry, bool in_process,
                           struct kiln_arena *arena)
{
    struct kiln_learned learned;
    const kiln_status status = kiln_learned_read(&learned, entry, arena, NULL);
    if (status != KILN_OK)
        return status != KILN_ERROR_NOT_FOUND;
    if (!learned.driver.list.count)
        return false;
    return in_process ? kiln_driver_changed_in_process(&learned.driver, 0)
                      : kiln_driver_changed_on_disk(&learned.driver, 0);
}
