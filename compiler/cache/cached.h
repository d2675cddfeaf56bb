/* What one file of the local cache holds. */
#ifndef KILN_COMPILER_CACHE_CACHED_H
#define KILN_COMPILER_CACHE_CACHED_H

#include "cache/local.h"
#include "compiler/library/program.h"

struct cached {
    struct kiln_target target;
    struct kiln_key target_key;
    struct program program;
    struct kiln_variant variant;
    struct kiln_entry entry; /* zeroed if there is only the source */
};

/* Checks all of the file, and decodes it into `arena`. */
kiln_status cached_read(struct cached *out, const struct kiln_bundle *bundle,
                        struct kiln_arena *arena, kiln_error **error);

/* The same for a file of `local`, with the checks that a program makes. It does not count as a use.
 */
kiln_status cached_load(struct cached *out, const struct kiln_local *local,
                        const struct kiln_local_file *file, struct kiln_arena *arena,
                        kiln_error **error);

#endif
