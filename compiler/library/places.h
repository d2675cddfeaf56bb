/*
 * The names that files and folders have in a library. No name may stand for two files, and none
 * tells where the library was. `base` is the library's folder: "", or a path with a last slash.
 */
#ifndef KILN_COMPILER_LIBRARY_PLACES_H
#define KILN_COMPILER_LIBRARY_PLACES_H

#include "compiler/library/library.h"

/* A path's folder part, as a `base`. */
const char *base_of(const char *path, struct kiln_arena *arena);

/* The path of a file that a manifest in `base` names. */
const char *path_from(const char *base, const char *written, struct kiln_arena *arena);

/* The short name of a path in a manifest: tidy, and of an absolute path only the last part. */
struct kiln_place place_of(const char *base, const char *written, struct kiln_arena *arena);

/* A folder from the command line is named by its place in the library, wherever Kiln is run. */
struct kiln_place added_place(const char *base, const char *written, struct kiln_arena *arena);

/* Takes the short names of a flattened program. False if one may stand for another file too. */
bool take_short_names(struct library *library, const char *base,
                      const struct kiln_flatten_input *input, const struct kiln_flat_source *flat);

/* Renames the input's file and folders so that whatever is found through them has a name apart. */
void use_literal_names(struct kiln_flatten_input *input, struct library *library, const char *base);

#endif
