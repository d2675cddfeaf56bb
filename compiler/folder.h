/* Making and removing folders. */
#ifndef KILN_COMPILER_FOLDER_H
#define KILN_COMPILER_FOLDER_H

#include "cache/arena.h"

#include <kiln/error.h>

/* Makes the folders that lead to a file. */
kiln_status folder_make_parents(const char *file, kiln_error **error);

/*
 * Sweeps `parent`, or with NULL TMPDIR, and makes a private folder there. `*out` is an absolute
 * path. The folder is safe from sweeps until folder_remove(), or the end of the process.
 */
kiln_status folder_make_scratch(const char **out, const char *parent, struct kiln_arena *arena,
                                kiln_error **error);

/* Keeps a scratch folder safe for as long as any program that is started from now on runs. */
void folder_share_with_children(const char *scratch);

/* Removes the temporary files and scratch folders that killed commands left in a folder. */
void folder_sweep(const char *folder);

/* Removes a folder with all that it holds. Follows no link. */
void folder_remove(const char *path);

#endif
