/* The warnings that an entry stores, so that a build that reuses it can show them. */
#ifndef KILN_COMPILER_DIAGNOSTICS_STORED_H
#define KILN_COMPILER_DIAGNOSTICS_STORED_H

#include "compiler/library/program.h"

/* The log that has them. It may be NULL. */
const char *entry_warnings(const struct kiln_entry *entry);

/* Whether that log has messages, even if they are hidden because of the file that they are in. */
bool entry_names_places(const struct kiln_entry *entry);

/*
 * A variant keeps its key when its files are renamed, or lines move from one to another, but its
 * messages then name the wrong places. So where there are any, the recipe covers the program's
 * whole text. An entry that has lost them to --no-source, or whose driver was never asked for them,
 * does not match either, and is compiled again. A zero recipe stays zero.
 */
struct kiln_key recipe_with_warnings(struct kiln_key recipe, bool names_places,
                                     struct program *program, const struct kiln_target *target);

#endif
