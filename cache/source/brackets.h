/*
 * Follows the round brackets that stay open from one line to the next. A compiler refuses an
 * #include among the arguments of a macro, and takes the header's text in its place.
 */
#ifndef KILN_CACHE_SOURCE_BRACKETS_H
#define KILN_CACHE_SOURCE_BRACKETS_H

#include "cache/source/branches.h"
#include "cache/source/scan.h"

/* Starts zeroed, but for `branches`. A pass that does not evaluate only counts them. */
struct kiln_brackets {
    struct kiln_branches *branches;
    const struct kiln_bracket *open; /* the innermost, or NULL */
    struct kiln_line previous;       /* the last line that had tokens and was no directive */
    bool macros_open; /* some macro has more `(` than `)`, which only a pass that evaluates follows
                       */
};

void kiln_brackets_add_line(struct kiln_brackets *brackets, const struct kiln_line *line);

/* Call these when an arm has been opened, and before one is closed. Each arm starts alike. */
void kiln_brackets_enter_arm(struct kiln_brackets *brackets, const struct kiln_branch *previous);
void kiln_brackets_leave_arm(struct kiln_brackets *brackets);

/* Whether one of them holds the arguments of a macro. Only for a pass that evaluates. */
bool kiln_brackets_in_macro(const struct kiln_brackets *brackets);

#endif
