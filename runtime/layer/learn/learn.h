/*
 * Under the machine-wide layer, and under `kiln run` with no bundle, a miss is stored as source,
 * and a background job builds it. The program's driver is never asked for a binary. All is done
 * inside the call that missed.
 */
#ifndef KILN_RUNTIME_LAYER_LEARN_LEARN_H
#define KILN_RUNTIME_LAYER_LEARN_LEARN_H

#include "runtime/core/resolve/resolver.h"

/*
 * When the drivers have just started: notes whose disk cache is off, as a program may unset that,
 * and whether Kiln is on for the machine.
 */
void kiln_learn_note_switches(void);

/* Turns the resolver's local cache on, and its learning, if this process may learn. */
void kiln_learn_start(struct kiln_resolver *resolver);

/* Whether that has succeeded. */
bool kiln_learn_is_on(void);

/* Asks for code of its own for a launch, if the local cache has the variant. */
void kiln_learn_launch(const struct kiln_device *device, struct kiln_key variant,
                       const struct kiln_launch *launch);

#endif
