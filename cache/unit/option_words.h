/* The words of an option string: where they end, and what a driver may make of one. */
#ifndef KILN_CACHE_UNIT_OPTION_WORDS_H
#define KILN_CACHE_UNIT_OPTION_WORDS_H

#include "cache/arena.h"

#define KILN_OPTION_SPACE " \t\n\r\v\f"

/* Each of these is syntax to some driver, and an ordinary character to another. */
#define KILN_OPTION_QUOTING "\"'\\"

/* The length of the word at `start`, in which paired double quotes hold white space. */
size_t kiln_option_word_length(const char *start);

/* Whether it is -D, -U or -I, whose value is the rest of the word or else the next word. */
bool kiln_option_has_value(const char *word);

/* Whether some driver would quote or escape a space after the text, which is not empty. */
bool kiln_option_ends_quoted(const char *text);

/* Whether a driver may take the word to run on into the next one. */
bool kiln_option_is_open_ended(const char *word);

/* Whether the option reads files, or reaches the compiler's insides. */
bool kiln_option_is_opaque(const char *word);

/* Whether any of the options has a file read, with no #include in the source. */
bool kiln_options_force_file(const char *text);

/* Whether any of the options may turn a warning into an error. */
bool kiln_options_fail_warnings(const char *text);

/* The word as a driver that strips all quoting sees it. NULL when memory runs out. */
const char *kiln_option_without_quoting(const char *word, struct kiln_arena *arena);

#endif
