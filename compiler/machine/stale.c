#include "compiler/machine/stale.h"

#include <kiln/kiln.h>

const char *why_driver_is_stale(const struct machine_driver *recorded,
                                const struct installed_driver *installed, struct kiln_arena *arena)
{
    if (!recorded)
        return "the driver is new";
    if (recorded->devices.count && !recorded->targets.count)
        return "an earlier release of Kiln examined the driver";
    const char *changed = strcmp(recorded->library, installed->library)
                              ? installed->vendor
                              : kiln_driver_files_changed(recorded->files);
    return changed ? FORMAT(arena, "the driver has changed: %s", changed) : NULL;
}

static const char *why_unusable(const char *path, struct kiln_arena *arena)
{
    kiln_error *error = NULL;
    const kiln_status status = index_check_file(path, &error);
    const char *why = NULL;
    if (status == KILN_ERROR_NOT_FOUND)
        why = FORMAT(arena, "%s is missing", path);
    else if (status != KILN_OK)
        why = FORMAT(arena, "%s", kiln_error_message(error));
    kiln_error_free(error);
    return why;
}

const char *why_build_is_stale(const struct machine_build *recorded,
                               const struct installed_bundle *bundle,
                               const struct machine_driver *driver, struct kiln_arena *arena)
{
    if (!recorded || !*recorded->version)
        return "it has not been built";
    if (!kiln_key_equal(recorded->driver, driver->key))
        return "the driver has changed";
    if (!kiln_key_equal(recorded->contents, bundle->contents))
        return "the bundle has changed";
    if (strcmp(recorded->version, KILN_VERSION))
        return FORMAT(arena, "Kiln %s built it", recorded->version);
    return *recorded->file ? why_unusable(index_path(recorded->file, arena), arena) : NULL;
}
