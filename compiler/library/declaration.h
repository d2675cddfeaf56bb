/* A program as a manifest or a folder declares it, before its files are read. */
#ifndef KILN_COMPILER_LIBRARY_DECLARATION_H
#define KILN_COMPILER_LIBRARY_DECLARATION_H

#include "compiler/library/library.h"

struct declarations {
    struct declaration *items;
    size_t count;
};

/* All that it points to is in the library's arena. */
struct declaration {
    const char *origin;        /* for messages, or NULL */
    const char *base;          /* what relative paths start from: "", or a path with a last slash */
    const char *source;        /* as written; NULL for a link */
    const char *name;          /* or NULL: the source's */
    const char *options;       /* for every variant; may hold -I */
    bool flattened;            /* the file holds a whole program, and has the limit of one */
    bool in_part;              /* it may add variants to a program of an earlier part */
    struct kiln_texts folders; /* as written */
    struct kiln_texts matrix;
    struct kiln_texts kernels;
    struct kiln_texts provides;
    struct kiln_texts candidates;
    const char *tolerance;
    struct limits limits;
    bool source_only; /* it has no variant */
    bool object;      /* it is compiled, and not linked */
    struct kiln_constants constants;
    const char *link_options;
    struct declarations inputs; /* of a link */
    unsigned depth;             /* 1 for a program, and one more in each link */
    size_t input_count;         /* at all depths */
    struct {
        struct kiln_variant *items; /* none means one, with no options of its own */
        size_t count;
    } variants;
};

#endif
