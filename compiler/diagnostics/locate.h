/*
 * A log names files as the library does, so that a bundle is the same from any folder. This turns
 * those names into paths that open from the working folder, and adds what the driver could not see.
 */
#ifndef KILN_COMPILER_DIAGNOSTICS_LOCATE_H
#define KILN_COMPILER_DIAGNOSTICS_LOCATE_H

#include "compiler/diagnostics/diagnostic.h"
#include "compiler/library/program.h"

/*
 * Gives the diagnostics of one variant's log their paths, source lines and `included_from`. One
 * with no place gets the program's file. `bundle` is the one that the program was read from, or
 * NULL. The files of a bundle are called `BUNDLE(NAME)`, as a linker calls those of an archive.
 */
void diagnostics_locate(struct diagnostics diagnostics, const struct program *program,
                        const struct kiln_variant *variant, const char *bundle,
                        struct kiln_arena *arena);

/* A warning for each #include that found no file, in any branch. They are still to be located. */
struct diagnostics missing_includes(const struct program *program, struct kiln_arena *arena);

#endif
