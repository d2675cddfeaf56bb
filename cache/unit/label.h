/* What logs, messages and listings call a build. */
#ifndef KILN_CACHE_UNIT_LABEL_H
#define KILN_CACHE_UNIT_LABEL_H

#include "cache/arena.h"
#include "cache/unit/key.h"

/* A build's id is the start of its variant key, so it is the same wherever the build turns up. */
#define KILN_ID_DIGITS 8

/* False for "", and for the name that kiln_unit_to_program() makes up. */
bool kiln_program_has_name(const char *program);

/*
 * "PROGRAM [OPTIONS]", less the brackets if there are no options. The id stands for a program with
 * no name. `key` is the variant key as text, or "" if there is none. NULL when memory runs out.
 */
char *kiln_build_label(const char *program, const char *key, const char *options,
                       struct kiln_arena *arena);

#endif
