/*
 * The names that `#include MACRO` may come to. Where a macro has several definitions, the flattened
 * text keeps track of which is in force, in a macro of its own, and the compiler picks the name.
 */
#ifndef KILN_CACHE_SOURCE_COMPUTED_H
#define KILN_CACHE_SOURCE_COMPUTED_H

#include "cache/source/branches.h"

#define KILN_TRACKER KILN_OWN_MACRO "LAST_"

/* What the operand gives for one choice of definitions. */
struct kiln_candidate {
    const char *spelled; /* NULL if it gives no name */
    bool quoted;
    bool trailing;        /* more tokens follow the name */
    const char *unproven; /* with no name: why Kiln cannot tell; NULL if it is an error */
    const char
        *condition; /* for an #if that holds with these definitions; "" if there is one way */
    const char
        *presumed; /* for an #if that holds if the driver defines a word of the name; or "" */
};

struct kiln_candidates {
    struct kiln_candidate *items;
    size_t count;
    struct kiln_texts tracked; /* the macros that the conditions ask about */
};

/* There is at least one, unless memory runs out. All lives in the branches' arena. */
struct kiln_candidates kiln_computed_names(struct kiln_branches *branches, const char *operand);

/* The value of a macro's tracker while it has this definition. */
uint64_t kiln_definition_number(const struct kiln_definition *definition);

#endif
