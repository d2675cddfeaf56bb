/*
 * Follows a program's conditionals and macros. With no evaluating at all it knows which macros are
 * surely defined at the current line, which lets the flattener skip a guarded header. When asked
 * to, it also keeps each definition, so as to list those that a macro may have here.
 */
#ifndef KILN_CACHE_SOURCE_BRANCHES_H
#define KILN_CACHE_SOURCE_BRANCHES_H

#include "cache/source/header.h"
#include "cache/unit/options.h"

/* Macros with this prefix are Kiln's, and no driver defines one. */
#define KILN_OWN_MACRO "KILN_"

enum kiln_truth {
    KILN_NO,
    KILN_MAYBE,
    KILN_YES
};

/* Three views of a program's conditionals, each of which decides more than the one before. */
enum kiln_view {
    KILN_VIEW_TEXT,     /* none is evaluated, so this holds for any options */
    KILN_VIEW_PROVEN,   /* by the options; the driver may define any other macro */
    KILN_VIEW_PRESUMED, /* the driver defines only names that are reserved for it */
    KILN_VIEWS
};

/* One arm of a conditional. */
struct kiln_branch {
    struct kiln_branch *parent;
    const struct kiln_branch *next; /* arm of its conditional, once that has been met */
    bool closed;
    bool certain;    /* an include guard: by its end, its body has run now or earlier */
    bool dead;       /* under `#ifndef X`, with X surely defined */
    bool asks_again; /* under `#ifndef X`, with X defined by some earlier line */
    bool marked;     /* holds a #line marker, which is lost if the arm is skipped */
    enum kiln_truth taken[KILN_VIEWS];   /* if its conditional is reached */
    enum kiln_truth settled[KILN_VIEWS]; /* this arm or an earlier one is taken */
    enum kiln_truth live[KILN_VIEWS];    /* it is taken, and so are those around it */
    /* Kept by brackets.c: those open before its conditional, and after the arms before this. */
    const struct kiln_bracket *brackets_before, *brackets_after;
};

enum kiln_definition_kind {
    KILN_DEFINED,
    KILN_QUOTED,    /* by an option whose quotes some drivers keep and some drop */
    KILN_UNDEFINED, /* by #undef or -U */
    KILN_UNSEEN,    /* the program has not said: it is the driver's to define */
    KILN_UNKNOWN    /* as after `#pragma pop_macro` */
};

struct kiln_definition {
    enum kiln_definition_kind kind;
    const char *text;                 /* what follows the name: parameters, or a space; the body */
    const struct kiln_branch *branch; /* NULL if it is from before the text */
    const struct kiln_definition *older;
};

struct kiln_macro {
    const char *name;                     /* only when evaluating */
    const struct kiln_definition *newest; /* only when evaluating */
    struct kiln_definition initial;
    bool consulted[KILN_VIEWS]; /* its initial definition, and so the options, had a say */
    bool expanding;
    bool opens_bracket; /* some definition has more `(` than `)` */

    const struct kiln_branch *defined_in; /* surely defined while this arm is open */
    const struct kiln_header *definer;
    bool several_definers;
    bool ever_undefined;
};

enum {
    KILN_MOST_DEFINITIONS = 64
};

struct kiln_definitions {
    const struct kiln_definition *items[KILN_MOST_DEFINITIONS];
    size_t count;
};

/* Set the first three members, then call kiln_branches_start(). */
struct kiln_branches {
    struct kiln_arena *arena;
    const char *options; /* a macro named anywhere in this text may be defined from outside */
    bool evaluating;
    struct kiln_branch root, *current;
    struct kiln_map macros, option_words;
    struct {
        struct kiln_macro **items;
        size_t count;
    } consulted;
    unsigned long steps; /* past a bound, all is unknown: time stays linear */
    bool failed;         /* memory ran out */
};

/* `build` has the initial definitions. It may be NULL. */
void kiln_branches_start(struct kiln_branches *branches, const struct kiln_build_options *build);
void kiln_branches_release(struct kiln_branches *branches);

/* Each `name` runs to the end of an identifier; that of a #define goes on with its definition. */
bool kiln_branches_defined(const struct kiln_branches *branches, const char *name);
void kiln_branches_define(struct kiln_branches *branches, const char *name,
                          const struct kiln_header *file);
/* `kind` is KILN_UNDEFINED or KILN_UNKNOWN. */
void kiln_branches_undefine(struct kiln_branches *branches, const char *name,
                            enum kiln_definition_kind kind);

/* NULL when memory runs out. */
struct kiln_macro *kiln_branches_macro(struct kiln_branches *branches, const char *name);

/* The definitions that the macro may have at this line, newest first. There is at least one. */
void kiln_branches_definitions(struct kiln_definitions *out, struct kiln_branches *branches,
                               struct kiln_macro *macro, enum kiln_view view);

/* Whether any option names the macro. */
bool kiln_branches_in_options(struct kiln_branches *branches, const char *name);

/* Counts work. Returns false once the bound is passed. */
bool kiln_branches_step(struct kiln_branches *branches, size_t steps);

/* What is known of the condition of an arm. */
struct kiln_condition {
    enum kiln_truth truth[KILN_VIEWS];
    const char *absent;                /* the X of `#ifndef X`, or NULL */
    const struct kiln_header *guarded; /* the file that it guards, or NULL */
};

/* Opens an arm. `previous` is the closed one before it in its conditional, or NULL. */
void kiln_branches_open(struct kiln_branches *branches, struct kiln_condition condition,
                        struct kiln_branch *previous);

/* Closes the current arm, which is not the root. */
void kiln_branches_close(struct kiln_branches *branches);

#endif
