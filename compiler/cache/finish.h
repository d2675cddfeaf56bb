/* Taking what the local cache holds through a build, so that it hits with no compiler running. */
#ifndef KILN_COMPILER_CACHE_FINISH_H
#define KILN_COMPILER_CACHE_FINISH_H

#include "compiler/build/build.h"
#include "compiler/cache/cached.h"

/* Set the first four members. */
struct cache_finish {
    const struct kiln_local *local;
    struct pool *pool;
    unsigned jobs;
    bool quiet;

    size_t built, failed;
};

/* An entry in memory. */
struct pending {
    struct kiln_arena arena; /* holds all that `cached` points to */
    struct cached cached;
};

/* Gives each the device's target, and what building it there gave. It writes to no entry's file. */
kiln_status cache_build(const struct cache_finish *finish, struct pending *items, size_t count,
                        struct device *device, kiln_error **error);

/*
 * Builds the entries for one device that no build has seen yet. It also builds those of its
 * platform whose target is not among `all`, since a driver update leaves them so.
 */
kiln_status cache_finish_device(struct cache_finish *finish, struct device *device,
                                struct devices all, kiln_error **error);

#endif
