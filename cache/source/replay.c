#include "cache/source/replay.h"

#include "cache/fail.h"

/* No folder, so nothing is ever found under it. */
#define NOWHERE "/dev/null/"

kiln_status kiln_replays(bool *out, struct kiln_flatten_input input,
                         const struct kiln_source_keys *keys, kiln_error **error)
{
    struct kiln_arena arena = {0};
    struct kiln_place *folders = kiln_arena_array(&arena, input.folders.count + 1, sizeof *folders);
    if (!folders)
        return KILN_FAIL_MEMORY(error);
    for (size_t i = 0; i < input.folders.count; i++) {
        const struct kiln_place *folder = &input.folders.items[i];
        folders[i] = (struct kiln_place){*folder->path ? NOWHERE : "", folder->name};
    }
    input.folders.items = folders;
    input.file.path = NOWHERE;

    struct kiln_flat_source flat;
    const kiln_status status = kiln_flatten(&flat, &input, &arena, NULL);
    *out = status == KILN_OK &&
           kiln_key_equal(flat.keys.at[KILN_POSITIONS_LINES], keys->at[KILN_POSITIONS_LINES]);
    kiln_arena_release(&arena);
    return status == KILN_ERROR_MEMORY ? KILN_FAIL_MEMORY(error) : KILN_OK;
}
