/* Making and removing folders, and taking turns at one. */
#ifndef KILN_COMPILER_FOLDER_H
#define KILN_COMPILER_FOLDER_H

#include "cache/arena.h"

#include <kiln/error.h>
#include <stdbool.h>

/* Makes the folders that lead to a file. */
kiln_status folder_make_parents(const char *file, kiln_error **error);

/* TMPDIR, or /tmp. */
const char *folder_for_temporaries(void);

/*
 * Sweeps `parent`, or with NULL TMPDIR, and makes a private folder there. `*out` is an absolute
 * path. The folder is safe from any host's sweeps until folder_remove(), or the end of the process.
 * For that it starts a thread, as does each turn.
 */
kiln_status folder_make_scratch(const char **out, const char *parent, struct kiln_arena *arena,
                                kiln_error **error);

/* Keeps a scratch folder safe for as long as any program that is started from now on runs. */
void folder_share_with_children(const char *scratch);

/*
 * Waits until no other process, on any host, has its turn at a folder. With `quiet` it does not say
 * that it waits. The turn lasts until folder_remove() of `*out`, or the end of the process.
 */
kiln_status folder_take_turn(const char **out, const char *folder, bool quiet,
                             struct kiln_arena *arena, kiln_error **error);

/* The same, but soon gives up. Returns the path to remove, or NULL. */
const char *folder_try_turn(const char *folder, struct kiln_arena *arena);

/* Removes a folder with all that it holds, or a file. Follows no link. */
void folder_remove(const char *path);

#endif
