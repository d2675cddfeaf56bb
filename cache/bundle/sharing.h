/* Finds the pieces of text that sources have in common, which are mostly their headers. */
#ifndef KILN_CACHE_BUNDLE_SHARING_H
#define KILN_CACHE_BUNDLE_SHARING_H

#include "cache/bundle/draft.h"

/* One #include or marker, or all the lines up to the next. Empty at the end of the text. */
struct kiln_bytes kiln_shared_piece_at(const char *start);

struct kiln_shared_piece {
    const struct kiln_owner *first_user;
    bool shared;                          /* it gets a block of its own */
    const struct kiln_draft_block *block; /* NULL until it has that */
};

/* Starts zeroed. */
struct kiln_sharing {
    struct kiln_arena arena;
    struct kiln_map pieces; /* by the key of their text */
};

/* Counts the pieces of the sources of an arranged draft. */
kiln_status kiln_sharing_count(struct kiln_sharing *sharing, const struct kiln_draft *draft,
                               kiln_error **error);
void kiln_sharing_release(struct kiln_sharing *sharing);

/* NULL unless the piece is shared. */
struct kiln_shared_piece *kiln_sharing_find(const struct kiln_sharing *sharing,
                                            struct kiln_bytes piece);

/* Whether a row's contents, which have a NUL after them, are cut into pieces. */
static inline bool kiln_is_cut(const struct kiln_draft_row *row, struct kiln_bytes contents)
{
    return row->section == KILN_SOURCES && strlen((const char *)contents.data) == contents.size;
}

#endif
