/*
 * Follows a program's conditionals and macros without evaluating them, to know which macros are
 * surely defined at the current line. That is what lets the flattener skip a guarded header.
 */
#ifndef KILN_CACHE_BRANCHES_H
#define KILN_CACHE_BRANCHES_H

#include "cache/header.h"

/* One arm of a conditional. */
struct kiln_branch {
    struct kiln_branch *parent;
    bool closed;
    bool certain; /* an include guard: by its end, its body has run now or earlier */
    bool dead;    /* under `#ifndef X`, with X surely defined */
    bool marked;  /* holds a #line marker, which is lost if the arm is skipped */
};

/* Set the first three members, with a zeroed branch as the root; release `macros` afterwards. */
struct kiln_branches {
    struct kiln_arena *arena;
    const char *options; /* a macro named anywhere in this text may be defined from outside */
    struct kiln_branch *current;
    struct kiln_map macros;
    bool failed; /* memory ran out */
};

/* `name` runs to the end of an identifier. */
bool kiln_branches_defined(const struct kiln_branches *branches, const char *name);
void kiln_branches_define(struct kiln_branches *branches, const char *name,
                          const struct kiln_header *file);
void kiln_branches_undefine(struct kiln_branches *branches, const char *name);

/* Opens an arm. `absent` is the X of `#ifndef X`, or NULL; `guarded` the file it guards, or NULL.
 */
void kiln_branches_open(struct kiln_branches *branches, const char *absent,
                        const struct kiln_header *guarded);

/* Closes the current arm, which is not the root. */
void kiln_branches_close(struct kiln_branches *branches);

#endif
