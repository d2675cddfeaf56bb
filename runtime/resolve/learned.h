/* What an entry of the local cache also holds, if the machine-wide layer learned it. */
#ifndef KILN_RUNTIME_RESOLVE_LEARNED_H
#define KILN_RUNTIME_RESOLVE_LEARNED_H

#include "cache/bundle/bundle.h"
#include "runtime/resolve/driver_files.h"

#define KILN_LEARNED KILN_TAG('L', 'R', 'N', 'D') /* zero: struct kiln_learned */

enum {
    KILN_LEARNING_ATTEMPTS = 3
};

struct kiln_learned {
    uint32_t attempts; /* background builds that failed, or whose binary was refused */
    struct kiln_driver_files driver; /* that the last of them ran on */
};

extern const struct kiln_schema kiln_learned_schema;

/* KILN_ERROR_NOT_FOUND, with `*out` zeroed, if the entry was not learned. */
kiln_status kiln_learned_read(struct kiln_learned *out, const struct kiln_bundle *entry,
                              struct kiln_arena *arena, kiln_error **error);

/* Whether it was learned on a driver whose files have changed since, or may have. */
bool kiln_learned_is_stale(const struct kiln_bundle *entry, bool in_process,
                           struct kiln_arena *arena);

#endif
