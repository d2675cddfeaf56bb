/* The characters of words, and the words of a directive. */
#ifndef KILN_CACHE_SOURCE_WORDS_H
#define KILN_CACHE_SOURCE_WORDS_H

#include <stdbool.h>
#include <stddef.h>

static inline bool kiln_is_foreign_char(char c)
{
    return (unsigned char)c >= 0x80;
}

static inline bool kiln_is_ascii_word_char(char c)
{
    return (unsigned)((c | 0x20) - 'a') < 26 || (unsigned)(c - '0') < 10 || c == '_' || c == '$';
}

static inline bool kiln_is_word_char(char c)
{
    return kiln_is_ascii_word_char(c) || kiln_is_foreign_char(c);
}

static inline bool kiln_is_space_char(char c)
{
    return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

/* The length of the identifier or number at the start of `text`. */
size_t kiln_identifier_length(const char *text);

/* If the directive is `name`, its operand with no leading space; else NULL. */
const char *kiln_directive_operand(const char *directive, const char *name);

/* The same for `#pragma name`, `#pragma GCC name` and `#pragma clang name`. */
const char *kiln_pragma_operand(const char *directive, const char *name);

/* Where X starts in `#ifndef X`, `#if !defined X` or `#if !defined(X)`; else NULL. */
const char *kiln_directive_absent_macro(const char *directive);

#endif
