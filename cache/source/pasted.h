/* The builtin names and pragmas that macros could put together. */
#ifndef KILN_CACHE_SOURCE_PASTED_H
#define KILN_CACHE_SOURCE_PASTED_H

#include "cache/source/builtins.h"

/* Whether the text has the operator ##, in any spelling. */
bool kiln_may_paste(const char *text);

/*
 * Adds what macros could make of the words of a whole program and its options: a name pasted from
 * two or three of them, or the operand of a _Pragma. Returns false when memory runs out.
 */
bool kiln_builtins_add_computed(struct kiln_builtins *builtins, const char *text,
                                const char *options);

#endif
