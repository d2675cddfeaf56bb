/* Names for a recording's new programs and files: after their kernels, and unlike any in use. */
#ifndef KILN_COMPILER_RECORD_NAMING_H
#define KILN_COMPILER_RECORD_NAMING_H

#include "cache/bundle/fields.h"
#include "compiler/memory.h"

/* Starts zeroed, but for `folder`. Names live until it is released. */
struct naming {
    const char *folder;
    struct kiln_arena arena;
    struct kiln_map taken;  /* in lower case, for file systems that ignore it */
    struct kiln_map copies; /* the last number that each name took, in lower case too */
};

void naming_take(struct naming *naming, const char *name);

/* Takes a name that ends in `suffix`. Sorts `kernels`. */
const char *naming_new(struct naming *naming, struct kiln_texts *kernels, const char *suffix);

void naming_release(struct naming *naming);

#endif
