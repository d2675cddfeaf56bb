/* Splits OpenCL C into logical lines, as a preprocessor's first three phases do. */
#ifndef KILN_CACHE_SCAN_H
#define KILN_CACHE_SCAN_H

#include "cache/records.h"

/* What a text can observe besides its own tokens. */
struct kiln_sight {
    enum kiln_positions positions;
    const char *blind; /* a name, such as "__DATE__", whose value Kiln cannot know; or NULL */
};

struct kiln_line {
    const char *start;
    const char *end;   /* past its newline */
    unsigned newlines; /* more than one with spliced lines and block comments */
    bool blank;        /* only white space and comments */
    bool unclosed;     /* the text ends inside a comment */
    struct kiln_sight sight;
    /* What follows the `#`, with no splices or comments; NULL if this is no directive. */
    const char *directive;
};

/* Set `at` to a text with LF line ends; release `directive` afterwards, and check it for failure.
 */
struct kiln_scanner {
    const char *at;
    struct kiln_buffer directive;
};

/* Returns false at the end of the text. The line is valid until the next call. */
bool kiln_scan_line(struct kiln_scanner *scanner, struct kiln_line *line);

/* The same sight for any text, such as an option: a name counts wherever it stands. */
struct kiln_sight kiln_sight_of_text(const char *text);

/* The length of the identifier or number at the start of `text`. */
size_t kiln_identifier_length(const char *text);

/* If the directive is `name`, its operand with no leading space; else NULL. */
const char *kiln_directive_operand(const char *directive, const char *name);

/* Where X starts in `#ifndef X`, `#if !defined X` or `#if !defined(X)`; else NULL. */
const char *kiln_directive_absent_macro(const char *directive);

#endif
