/* Macro expansion, of the operand of one directive. It gives up on whatever it cannot be sure of.
 */
#ifndef KILN_CACHE_SOURCE_EXPAND_H
#define KILN_CACHE_SOURCE_EXPAND_H

#include "cache/source/branches.h"

struct kiln_pp_token {
    const char *text;
    size_t length; /* 0 for what an empty argument or expansion leaves */
    bool spaced;   /* white space may stand before it */
    bool painted;  /* it named a macro in that macro's own expansion, and stays as it is */
};

struct kiln_pp_tokens {
    struct kiln_pp_token *items;
    size_t count;
};

/* From better to worse. */
enum kiln_expansion {
    KILN_EXPANDED,
    KILN_ILL_FORMED, /* a compiler would report an error */
    KILN_UNPROVEN
};

/* Set all but the last three members. */
struct kiln_expander {
    struct kiln_branches *branches;
    struct kiln_arena *arena; /* for the tokens */
    /* The definition to expand a macro by, or NULL to leave its name. May set `result`. */
    const struct kiln_definition *(*choose)(struct kiln_expander *self, struct kiln_macro *macro);
    bool in_condition; /* the operand of `defined` is not expanded */
    bool keep_quotes;  /* how to read a KILN_QUOTED definition */
    enum kiln_expansion result;
    bool met_quoted;
    unsigned depth;
};

/* The tokens count only if `result` is still KILN_EXPANDED. None is empty. */
struct kiln_pp_tokens kiln_expand(struct kiln_expander *expander, const char *text);

bool kiln_pp_token_is(const struct kiln_pp_token *token, const char *text);
bool kiln_pp_token_is_name(const struct kiln_pp_token *token);

#endif
