/* Tuning levels as text. */
#ifndef KILN_TUNE_LEVELS_H
#define KILN_TUNE_LEVELS_H

#include <kiln/tuning.h>
#include <stdbool.h>

/* Whether `text` is the lower-case `word` in any letter case, whatever the locale. */
bool kiln_is_word(const char *text, const char *word);

/* Takes a level's name in any letter case, or its number. */
bool kiln_level_from_text(kiln_tuning_level *out, const char *text);
const char *kiln_level_text(kiln_tuning_level level);

#endif
