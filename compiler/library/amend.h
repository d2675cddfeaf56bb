/* Adds variants to the manifest that an author wrote. */
#ifndef KILN_COMPILER_LIBRARY_AMEND_H
#define KILN_COMPILER_LIBRARY_AMEND_H

#include "compiler/library/library.h"

/*
 * Keyed variants of the library's programs. One that the library has already brings launches. A
 * `candidate` leaves the tuned macros open, and has the key of their default.
 */
struct amendments {
    struct kiln_variant *items;
    size_t count;
};

struct manifest_file {
    const char *path;
    struct kiln_bytes before; /* with a NUL after it */
    struct kiln_bytes after;  /* the very same bytes, if it gains nothing */
};

/* The manifest that a library was loaded from, then its parts. */
struct manifest_files {
    struct manifest_file *items;
    size_t count;
};

/* Sets each file's `after`. Fails unless those load, and give just the old variants and the new. */
kiln_status amend_texts(struct manifest_files files, const struct library *library,
                        struct amendments amendments, struct kiln_arena *arena, kiln_error **error);

/* The same on the disk. If it fails to amend one file, it writes none. */
kiln_status library_amend(const struct library *library, const char *manifest,
                          struct amendments amendments, kiln_error **error);

#endif
