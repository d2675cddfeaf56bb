/* The state of the machine's builds. Any user can find it out, and no driver is loaded. */
#ifndef KILN_COMPILER_MACHINE_STATUS_H
#define KILN_COMPILER_MACHINE_STATUS_H

#include "compiler/machine/index.h"

/* From best to worst. */
enum machine_state {
    STATE_BUILT,
    STATE_NO_DEVICE,
    STATE_STALE,  /* `kiln update` would mend it */
    STATE_FAILED, /* in part or whole */
    STATE_IGNORED
};

struct standing {
    enum machine_state state;
    const char *why; /* "" if it is built */
};

struct driver_status {
    const struct installed_driver *installed;
    const struct machine_driver *recorded; /* or NULL */
    struct standing standing;
};

struct build_status {
    const struct driver_status *driver;
    const char *path;  /* of the file that serves programs, or NULL */
    uint64_t binaries; /* in it */
    struct standing standing;
};

struct bundle_status {
    const char *path;
    struct standing standing; /* the worst of its builds' */
    struct {
        struct build_status *items;
        size_t count;
    } builds;
};

struct machine_status {
    const char *problem; /* why the index cannot be read, or NULL */
    struct {
        struct driver_status *items;
        size_t count;
    } drivers;
    struct {
        struct bundle_status *items;
        size_t count;
    } bundles;
    struct kiln_texts gone; /* bundles and drivers that have builds, but are not installed */
    bool stale;             /* `kiln update` has work to do */
};

struct machine_status machine_status(struct kiln_arena *arena);

#endif
