/* The options that reach a driver's compiler from its variables, and not from the program. */
#ifndef KILN_CACHE_UNIT_ADDITIONS_H
#define KILN_CACHE_UNIT_ADDITIONS_H

#include "cache/unit/options.h"

/* Sets `options->driver`. Returns false when memory runs out. */
bool kiln_additions_read(struct kiln_build_options *options, struct kiln_header_habits habits,
                         struct kiln_texts variables, struct kiln_arena *arena);

#endif
