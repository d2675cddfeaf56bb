#include "compiler/inspect/entry.h"

#include "cache/fail.h"

kiln_status entry_read(struct request *out, const struct kiln_bundle *bundle,
                       struct kiln_key variant, struct kiln_key target, struct kiln_arena *arena,
                       kiln_error **error)
{
    *out = (struct request){.kind = REQUEST_CHECK, .target = target};
    const struct kiln_key key = kiln_entry_key(variant, target);
    kiln_status status = kiln_bundle_get_entry(&out->entry, bundle, key, arena, error);
    if (status != KILN_OK || !kiln_entry_has_binary(&out->entry))
        return status;
    status = kiln_bundle_get(&out->binary, bundle, KILN_BINARIES, key, arena, error);
    if (status == KILN_ERROR_NOT_FOUND)
        return KILN_FAIL(error, KILN_ERROR_FORMAT, "%s is damaged: an entry lacks its binary",
                         bundle->path);
    if (status == KILN_OK)
        status = kiln_bundle_get(&out->spare, bundle, KILN_SPARES, key, arena, error);
    return status == KILN_ERROR_NOT_FOUND ? KILN_OK : status;
}
