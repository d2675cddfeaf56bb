/*
 * A library's program whose options choose its headers has a flattened text for each choice. They
 * are stored as one text, a *set of choices*, which no driver builds as it is.
 */
#ifndef KILN_CACHE_SOURCE_CHOICES_H
#define KILN_CACHE_SOURCE_CHOICES_H

#include "cache/unit/options.h"

/* The key of what the options say of these macros, each of which follows a space. */
struct kiln_key kiln_choice_key(const char *choosers, const struct kiln_build_options *options);

/* Orders a `struct kiln_text_choice`, or just its key, for qsort() and bsearch(). */
int kiln_choice_compare(const void *left, const void *right);

/*
 * Gives `keys` those of the text that these options choose, so that a variant has the key of the
 * same build in an application. The key of the contents stays that of the set.
 */
void kiln_choices_apply(struct kiln_source_keys *keys, const struct kiln_program *program,
                        const struct kiln_build_options *options);

/* Writing a set: its opening, then for each text the keys that choose it, and the text. */
void kiln_choices_open(struct kiln_buffer *set, const char *choosers);
void kiln_choices_add_key(struct kiln_buffer *set, struct kiln_key key);
/* Returns false if the text has a line that would be taken for the start of another. */
bool kiln_choices_add_text(struct kiln_buffer *set, const char *text);

/* The macros of a set, up to a newline; NULL if the text is no set. */
const char *kiln_choices_macros(const char *text);

/* The text of a set for these options, which may be NULL. Its `data` is NULL if there is none. */
struct kiln_bytes kiln_choices_pick(const char *set, const struct kiln_build_options *options);

/*
 * The text for options in normal form: a set's own, or else an #error; any other text as it is.
 * NULL when memory runs out.
 */
char *kiln_chosen_text(struct kiln_bytes flattened, const char *options, struct kiln_arena *arena);

#define KILN_NO_CHOICE "the options choose other headers than any variant of its library"

#endif
