/* Making and removing folders. */
#ifndef KILN_COMPILER_FOLDER_H
#define KILN_COMPILER_FOLDER_H

#include "cache/arena.h"

#include <kiln/error.h>

/* Makes the folders that lead to a file. */
kiln_status folder_make_parents(const char *file, kiln_error **error);

/* Makes a private folder in `parent`, or with NULL in TMPDIR. `*out` is an absolute path. */
kiln_status folder_make_scratch(const char **out, const char *parent, struct kiln_arena *arena,
                                kiln_error **error);

/* Removes a folder with all that it holds. Follows no link. */
void folder_remove(const char *path);

#endif
