/* What a text uses of the builtin names, and of _Pragma. */
#ifndef KILN_CACHE_SOURCE_BUILTINS_H
#define KILN_CACHE_SOURCE_BUILTINS_H

#include "cache/unit/builtin_names.h"

struct kiln_builtins {
    enum kiln_positions positions;
    const char *blind;     /* a name, such as "__DATE__", whose value Kiln cannot know; or NULL */
    bool has_include;      /* __has_include or __has_include_next, which `blind` leaves out */
    bool fragment;         /* the start or the end of such a name, which ## could complete */
    bool computed_pragma;  /* a _Pragma that may say `once` or `pop_macro` */
    bool hidden_directive; /* macros may change with no directive that Kiln follows */
    bool fails_warnings;   /* a pragma may turn a warning into an error */
    bool hidden_packing;   /* a _Pragma says `pack` */
};

/* Whether the operand of `#pragma clang diagnostic` makes a warning an error. */
bool kiln_diagnostic_fails(const char *operand);

/* Notes one identifier. `rest` is the text after it. */
void kiln_builtins_note(struct kiln_builtins *builtins, const char *name, size_t length,
                        const char *rest);

void kiln_builtins_add(struct kiln_builtins *builtins, const struct kiln_builtins *more);

/* For any text, such as an option: a name counts wherever it stands, and __has_include is blind. */
struct kiln_builtins kiln_builtins_of_text(const char *text);

#endif
