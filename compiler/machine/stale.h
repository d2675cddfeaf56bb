/* What is out of date, and why. `kiln status` reports it, and `kiln update` acts on it. */
#ifndef KILN_COMPILER_MACHINE_STALE_H
#define KILN_COMPILER_MACHINE_STALE_H

#include "compiler/machine/index.h"

/* Each returns NULL for a record that still holds. `recorded` may be NULL. */
const char *why_driver_is_stale(const struct machine_driver *recorded,
                                const struct installed_driver *installed, struct kiln_arena *arena);
const char *why_build_is_stale(const struct machine_build *recorded,
                               const struct installed_bundle *bundle,
                               const struct machine_driver *driver, struct kiln_arena *arena);

#endif
