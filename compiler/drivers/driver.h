/* What the command knows of particular drivers. Each has a file here, and a row in driver.c. */
#ifndef KILN_COMPILER_DRIVERS_DRIVER_H
#define KILN_COMPILER_DRIVERS_DRIVER_H

#include "compiler/worker/session.h"

/* Any function may be NULL. They run in a worker. */
struct driver {
    const char *platform;    /* its CL_PLATFORM_NAME */
    const char *finishing;   /* what finishing makes, in a few words */
    uint32_t revision;       /* raise it when finishing changes, so that old entries are rebuilt */
    const char *source_name; /* what its logs call the source, if they ignore #line */
    double context_seconds;  /* what a context costs, if it makes them one at a time for all
                                processes */
    bool bakes_launches;     /* whether the binary depends on the launches */

    /* Sets the environment, before any driver is loaded. */
    void (*prepare)(void);

    /* Improves the plain binary in `reply` and sets the entry's state, or notes why not. */
    void (*finish)(struct reply *reply, struct session *session, const struct request *request,
                   struct kiln_arena *arena);
};

extern const struct driver driver_pocl, driver_nvidia, driver_oclgrind;

/* Never NULL: an unknown driver's binaries are packed as they come. */
const struct driver *driver_of(const struct kiln_target *target);

void drivers_prepare(void);

/* A copy of a build log, with its positions as the user's files and lines. */
const char *driver_relocate_log(const struct driver *driver, const char *log, const char *source,
                                struct kiln_arena *arena);

#endif
