/* Finding out which devices a driver has, and which files it is made of. */
#ifndef KILN_COMPILER_MACHINE_PROBE_H
#define KILN_COMPILER_MACHINE_PROBE_H

#include "compiler/machine/builder.h"
#include "compiler/machine/index.h"

/*
 * Runs the driver in a builder. If `known`, which may be NULL, still holds, it is the answer, and
 * nothing is compiled. A crash or a timeout is the answer's `problem`. If `unattended`, so is a
 * device on which a context may keep other programs from having one.
 */
struct machine_driver probe_driver(const struct installed_driver *installed,
                                   const struct machine_driver *known,
                                   const struct builder *builder, unsigned timeout, bool unattended,
                                   struct kiln_arena *arena);

#endif
