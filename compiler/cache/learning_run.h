/* What `kiln run` does with no bundle: its command learns into the user's cache. */
#ifndef KILN_COMPILER_CACHE_LEARNING_RUN_H
#define KILN_COMPILER_CACHE_LEARNING_RUN_H

#include "compiler/record/watch.h"
#include "runtime/core/local/folder.h"

/* Tells the layer to learn, and returns the cache that it will choose. Warns if that is off. */
struct kiln_local learning_run_begin(struct kiln_arena *arena);

/* After the command: waits until what missed is compiled, if `wait`, and says what is not. */
void learning_run_end(const struct kiln_local *local, const struct events *events, bool wait,
                      struct kiln_arena *arena);

#endif
