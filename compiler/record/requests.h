/* What a program asked libkiln for by name, as additions to the library that has those names. */
#ifndef KILN_COMPILER_RECORD_REQUESTS_H
#define KILN_COMPILER_RECORD_REQUESTS_H

#include "compiler/library/amend.h"
#include "compiler/record/recording.h"

/* Whether any request names a program of the library. */
bool requests_concern(const struct library *library, const struct events *events);

/*
 * The variants and launches that the library lacks. A request or a build that cannot be added
 * becomes a KILN_EVENT_LEFT_OUT, in place. The result borrows from the events.
 */
struct amendments requests_gather(struct gains *gains, const struct library *library,
                                  struct events *events, struct kiln_arena *arena);

#endif
