/*
 * The probes that have passed for this user, as one small file of keys. A failure is never kept,
 * so a file that is lost, damaged or out of reach only costs a probe.
 */
#ifndef KILN_COMPILER_PROBE_PASSED_H
#define KILN_COMPILER_PROBE_PASSED_H

#include "cache/arena.h"
#include "cache/unit/key.h"

struct passed {
    const char *path;     /* NULL if nothing is remembered */
    struct kiln_key kiln; /* of this executable: another build may load binaries otherwise */
};

/* KILN_PROBE_FILE, or else `probes` in the user's cache folder, which it makes. */
struct passed passed_open(struct kiln_arena *arena);

bool passed_has(const struct passed *passed, struct kiln_key probe);
void passed_add(const struct passed *passed, struct kiln_key probe);

#endif
