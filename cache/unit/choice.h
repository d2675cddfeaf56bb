/* Which of a program's texts its options choose, where they choose its headers. */
#ifndef KILN_CACHE_UNIT_CHOICE_H
#define KILN_CACHE_UNIT_CHOICE_H

#include "cache/unit/options.h"

#define KILN_NO_CHOICE "the options choose other headers than any variant of its library"

/* The key of what the options say of these macros, each of which follows a space. */
struct kiln_key kiln_choice_key(const char *choosers, const struct kiln_build_options *options);

/* Orders a `struct kiln_text_choice`, or just its key, for qsort() and bsearch(). */
int kiln_choice_compare(const void *left, const void *right);

/* NULL if the program has no choices, or none for these options. */
const struct kiln_text_choice *kiln_choice_find(const struct kiln_program *program,
                                                const struct kiln_build_options *options);

/*
 * Gives `keys` those of the text that these options choose, so that a variant has the key of the
 * same build in an application. The key of the contents stays that of the set.
 */
void kiln_choices_apply(struct kiln_source_keys *keys, const struct kiln_program *program,
                        const struct kiln_build_options *options);

#endif
