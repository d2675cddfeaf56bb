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

/*
 * Edits the manifest that `library` was loaded from, and its parts. The new text is loaded first,
 * and unless it gives just the old variants and the new, nothing is written.
 */
kiln_status library_amend(const struct library *library, const char *manifest,
                          struct amendments amendments, kiln_error **error);

#endif
