/*
 * Taking turns at a folder, among processes on any host and with no need of locks. Each one that
 * wants the turn makes a file of its own there, and then lists the folder. It has the turn if it
 * finds no other's file, and else takes its own away again. Of two that try at once, at least one
 * sees the other. No two use one name, so the file of a killed process can be removed with no race.
 */
#ifndef KILN_CACHE_TURN_H
#define KILN_CACHE_TURN_H

#include "cache/temporary.h"

/*
 * Tries for about that long. On failure errno is EWOULDBLOCK if another still has the turn, and
 * else says why the folder cannot be used. kiln_temporary_remove() ends the turn.
 */
bool kiln_turn_take(struct kiln_temporary *out, const char *folder, unsigned milliseconds);

/* Whether some process has the turn, or is just trying for it. */
bool kiln_turn_is_taken(const char *folder);

#endif
