/* Adds what a journal tells to a library. */
#ifndef KILN_COMPILER_RECORD_RECORDING_H
#define KILN_COMPILER_RECORD_RECORDING_H

#include "compiler/library/library.h"
#include "compiler/record/watch.h"

struct gains {
    size_t variants;
    size_t launches; /* those that only got their arguments too */
    size_t known;    /* variants that the library had already; only requests_gather() counts them */
    bool excess;     /* launches were past the limits of runtime/layer/distinct.h */
    bool applications; /* some variant has gained one */
};

/*
 * New sources get names that no file in `folder` has. A build that a library cannot hold becomes a
 * KILN_EVENT_LEFT_OUT, in place. The library borrows from the events.
 */
kiln_status recording_add(struct gains *gains, struct library *library, const char *folder,
                          struct events *events, kiln_error **error);

/* A driver may accept what a manifest's reader does not. */
bool launch_fits_manifest(const struct kiln_launch *launch);

#endif
