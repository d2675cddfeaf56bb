/* Checking every byte of a bundle, and that its parts refer to each other soundly. */
#ifndef KILN_COMPILER_INSPECT_AUDIT_H
#define KILN_COMPILER_INSPECT_AUDIT_H

#include "cache/bundle/bundle.h"

/* Appends a message for each fault. Returns how many items there are. */
uint64_t audit_bundle(struct kiln_texts *faults, const struct kiln_bundle *bundle,
                      struct kiln_arena *arena);

#endif
