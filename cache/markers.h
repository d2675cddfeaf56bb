/* Kiln's own #line markers in a flattened source, and the source keys that see past them. */
#ifndef KILN_CACHE_MARKERS_H
#define KILN_CACHE_MARKERS_H

#include "cache/scan.h"

/* A flattened source in the making. Starts zeroed. */
struct kiln_marked_text {
    struct kiln_buffer text;
    struct kiln_buffer markers; /* the offset in `text` of each */
};

/* Appends `#line NUMBER "NAME"`, with a comment that marks it as Kiln's. `name` is escaped already.
 */
void kiln_marked_add_marker(struct kiln_marked_text *out, unsigned long number, const char *name);

/* Appends a line of the user's, which may be a marker from an earlier flattening. */
void kiln_marked_add_line(struct kiln_marked_text *out, const struct kiln_line *line);

bool kiln_is_marker(const char *line);

/* Escapes text for a string literal. NULL when memory runs out. */
const char *kiln_escape_literal(const char *text, struct kiln_arena *arena);

/* `needed` is what the source itself can see. Returns false if memory ran out, now or earlier. */
bool kiln_marked_keys(struct kiln_source_keys *out, const struct kiln_marked_text *source,
                      enum kiln_positions needed);

void kiln_marked_release(struct kiln_marked_text *source);

#endif
