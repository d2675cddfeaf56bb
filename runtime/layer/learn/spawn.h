/*
 * Running a short command that the program never sees: it gets no SIGCHLD, and nothing from wait().
 * That cannot be arranged in every process, and the program's own arrangements are never changed.
 */
#ifndef KILN_RUNTIME_LAYER_LEARN_SPAWN_H
#define KILN_RUNTIME_LAYER_LEARN_SPAWN_H

#include <stdbool.h>

/* Whether the calling thread can start a command, and that an orphan, with neither being noticed.
 */
bool kiln_can_spawn_unseen(void);

/*
 * Runs `arguments[0]` in `/`, with default signals, and waits for its end. It has /dev/null for its
 * streams, and `passed` as the descriptor `as`, which is 3 or more. Returns whether it succeeded.
 */
bool kiln_spawn_unseen(char *const *arguments, char *const *environment, int passed, int as);

#endif
