/* Where each line of a flattened text came from, as its #line markers tell. */
#ifndef KILN_COMPILER_DIAGNOSTICS_LINE_MAP_H
#define KILN_COMPILER_DIAGNOSTICS_LINE_MAP_H

#include "compiler/diagnostics/diagnostic.h"

/* The name of the lines before the first marker. */
#define UNNAMED_SOURCE "<source>"

/* One copy of a file in the text. */
struct inclusion {
    const struct inclusion *outer; /* NULL for the program's own file */
    struct position at;            /* of its #include; the line is 0 for -include */
};

/* Lines that follow one another, both in the text and in their file. */
struct line_run {
    const char *file;
    unsigned long line;      /* of the first, as the compiler counts */
    unsigned long flat_line; /* of the first, in the text */
    unsigned long count;
    const char *text;
    const struct inclusion *inclusion;
    bool skipped;    /* the options rule it out */
    bool renumbered; /* by a #line of the user's, so `file` and `line` may be made up */
};

struct line_map {
    struct line_run *items; /* in the order of the text */
    size_t count;
};

/* It points into `text`. With NULL `options`, no run is known to be skipped. */
struct line_map line_map_make(const char *text, const char *options, struct kiln_arena *arena);

/* The run that has this line of the text, or NULL. */
const struct line_run *line_map_at(struct line_map map, unsigned long flat_line);

/* The runs that have this line of a file: one for each copy of it that may have been compiled. */
struct line_map line_map_find(struct line_map map, struct position at, struct kiln_arena *arena);

/* Where a line starts, counting from 1. NULL if the text has fewer. */
const char *text_line(const char *text, unsigned long line);

/* The contents of a string literal that kiln_escape_literal() or a user wrote, up to its `"`. */
const char *unescape_literal(const char *literal, struct kiln_arena *arena);

#endif
