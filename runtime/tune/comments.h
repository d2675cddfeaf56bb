/* The comments of a tuning file, each tied to the line that it stands above or beside. */
#ifndef KILN_TUNE_COMMENTS_H
#define KILN_TUNE_COMMENTS_H

#include "cache/arena.h"
#include "cache/map.h"

/* Starts zeroed. A line is known by a key, its anchor. */
struct kiln_comments {
    struct kiln_comment *first, *last; /* in the file's order */
    struct kiln_comment *unanchored;   /* the first of those at the end that have no line yet */
    struct kiln_map by_anchor;
    struct kiln_arena arena;
};

/* Copies a comment in, from its `#` on. Each returns false when memory runs out. */
bool kiln_comments_add(struct kiln_comments *comments, const char *text, bool beside);

/* Ties those that were added since the last call to a line. */
bool kiln_comments_anchor(struct kiln_comments *comments, struct kiln_key anchor);

/* Printing a file: call the first once, the next two round each line, and the last once. */
void kiln_comments_rewind(struct kiln_comments *comments);
void kiln_comments_print_above(struct kiln_buffer *out, struct kiln_comments *comments,
                               struct kiln_key anchor);
void kiln_comments_end_line(struct kiln_buffer *out, struct kiln_comments *comments,
                            struct kiln_key anchor);
void kiln_comments_print_rest(struct kiln_buffer *out, const struct kiln_comments *comments);

void kiln_comments_release(struct kiln_comments *comments);

#endif
