/*
 * Folders of this process's own, for the code that PoCL runs. No later run reads them, so nothing
 * in them needs a sync. Each is held by a lock that lasts as long as the process or a forked child
 * does, and takes no descriptor. It goes at exit, or else when the next process makes one beside
 * it.
 */
#ifndef KILN_RUNTIME_DRIVERS_POCL_FOLDER_H
#define KILN_RUNTIME_DRIVERS_POCL_FOLDER_H

#include "runtime/drivers/pocl_binary.h"

#include <limits.h>

enum kiln_pocl_medium {
    KILN_POCL_IN_MEMORY, /* the faster, and out of the way of those who empty caches */
    KILN_POCL_IN_CACHE,
    KILN_POCL_MEDIUM_COUNT
};

/* Where one binary's files go: a numbered folder in a private one. */
struct kiln_pocl_place {
    struct kiln_pocl_folder *folder;
    unsigned number;
    bool linked;                       /* the route goes through a link in PoCL's cache */
    char route[KILN_POCL_FOLDER_SIZE]; /* to it from PoCL's cache, as a binary's header has it */
};

/* The path of PoCL's cache, as PoCL chooses it. False if it is too long. */
bool kiln_pocl_cache_path(char out[PATH_MAX]);

/* Whether PoCL keeps a binary's folder when its program is released. If not, it deletes it. */
bool kiln_pocl_keeps_folders(void);

/* Names a new place. False if the medium cannot hold code. */
bool kiln_pocl_place_choose(struct kiln_pocl_place *out, enum kiln_pocl_medium medium);

/*
 * Opens the place, after making whatever is missing of it and of the way to it. Returns -1 if that
 * fails, or with `only_new` if the place was there.
 */
int kiln_pocl_place_open(const struct kiln_pocl_place *place, bool only_new);

/* Whether PoCL finds the file there, in a folder that is still this process's. */
bool kiln_pocl_place_has(const struct kiln_pocl_place *place, const char *name);

void kiln_pocl_place_remove(const struct kiln_pocl_place *place);

#endif
