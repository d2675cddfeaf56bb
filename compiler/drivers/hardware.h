/* Knowing a device again after an update of its driver, which may give it another name. */
#ifndef KILN_COMPILER_DRIVERS_HARDWARE_H
#define KILN_COMPILER_DRIVERS_HARDWARE_H

#include "cache/bundle/records.h"

/* The part of a target's name that its driver's releases share; of a family, its architecture. */
const char *hardware_name(const struct kiln_target *target, struct kiln_arena *arena);

#endif
