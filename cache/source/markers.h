/* Kiln's own #line markers in a flattened source, and the source keys that see past them. */
#ifndef KILN_CACHE_SOURCE_MARKERS_H
#define KILN_CACHE_SOURCE_MARKERS_H

#include "cache/source/scan.h"
#include "cache/unit/marker.h"

/* Whole lines of a flattened source, which stay where they are until it is joined. */
struct kiln_piece {
    const char *text;
    size_t size;
    bool marker;
};

/* A flattened source in the making. Starts zeroed, but for `arena`. */
struct kiln_marked_text {
    struct kiln_arena *arena;
    struct {
        struct kiln_piece *items;
        size_t count;
    } pieces;
    size_t size;
    /* A macro's name and its `(` make no call with a marker between them, so that one counts. */
    bool call_may_open, after_marker, splits_call;
    bool failed; /* memory ran out */
};

/* Appends `#line NUMBER "NAME"`, with a comment that marks it as Kiln's. `name` is escaped. */
void kiln_marked_add_marker(struct kiln_marked_text *out, unsigned long number, const char *name);

/* Appends directives of Kiln's own. NULL stands for memory that ran out. */
void kiln_marked_add_text(struct kiln_marked_text *out, const char *text);

/* Appends a line of the user's, which may be a marker from an earlier flattening. */
void kiln_marked_add_line(struct kiln_marked_text *out, const struct kiln_line *line);

/* Escapes text for a string literal. NULL when memory runs out. */
const char *kiln_escape_literal(const char *text, struct kiln_arena *arena);

/* The whole text. NULL if memory ran out, now or earlier. */
const char *kiln_marked_join(const struct kiln_marked_text *source, struct kiln_arena *arena);

/* `needed` is what the source itself can see. Returns false when memory runs out. */
bool kiln_marked_keys(struct kiln_source_keys *out, const struct kiln_marked_text *source,
                      enum kiln_positions needed);

#endif
