/* Works out what cache/unit/driver_text.h needs to know of a flattened text. */
#ifndef KILN_CACHE_SOURCE_PREPARE_H
#define KILN_CACHE_SOURCE_PREPARE_H

#include "cache/unit/driver_text.h"

/*
 * Sets the program's `prepared` and `edits`, and gives it a copy of its choices with their places
 * in `text`. Returns false when memory runs out.
 */
bool kiln_program_prepare(struct kiln_program *program, const char *text, struct kiln_arena *arena);

/* What to hand a driver for a text that has no plan. NULL when memory runs out. */
const char *kiln_source_for_driver(struct kiln_bytes flattened, const char *options,
                                   struct kiln_arena *arena);

#endif
