/* Starting a process that the program never sees: no SIGCHLD, nothing for wait(), no file of its.
 */
#ifndef KILN_RUNTIME_LAYER_LEARN_SPAWN_H
#define KILN_RUNTIME_LAYER_LEARN_SPAWN_H

#include <stdbool.h>

/* Whether orphans would come back to this process as its children. */
bool kiln_adopts_orphans(void);

/*
 * Starts `arguments[0]` as an orphan, in a session of its own, in `/`, with default signals. It has
 * /dev/null, and `passed` as the descriptor `as`, which is 3 or more, and no other.
 */
bool kiln_spawn_orphan(char *const *arguments, char *const *environment, int passed, int as);

#endif
