/*
 * A library's program whose options choose its headers has a flattened text for each choice. They
 * are stored as one text, a *set of choices*, which no driver builds as it is.
 */
#ifndef KILN_CACHE_SOURCE_CHOICES_H
#define KILN_CACHE_SOURCE_CHOICES_H

#include "cache/unit/choice.h"

/* Writing a set: its opening, then for each text the keys that choose it, and the text. */
void kiln_choices_open(struct kiln_buffer *set, const char *choosers);
void kiln_choices_add_key(struct kiln_buffer *set, struct kiln_key key);
/* Returns false if the text has a line that would be taken for the start of another. */
bool kiln_choices_add_text(struct kiln_buffer *set, const char *text);

/* The macros of a set, up to a newline; NULL if the text is no set. */
const char *kiln_choices_macros(const char *text);

/* Gives each key of a set in turn, with its text. `*at` starts at the set, and `*text` zeroed. */
bool kiln_choices_next(struct kiln_key *key, struct kiln_bytes *text, const char **at);

/* The text of a set for these options, which may be NULL. Its `data` is NULL if there is none. */
struct kiln_bytes kiln_choices_pick(const char *set, const struct kiln_build_options *options);

/*
 * The text for options in normal form: a set's own, or else an #error; any other text as it is.
 * NULL when memory runs out.
 */
char *kiln_chosen_text(struct kiln_bytes flattened, const char *options, struct kiln_arena *arena);

#endif
