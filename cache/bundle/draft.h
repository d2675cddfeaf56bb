/* A bundle in the making, as the steps of the writer hand it on. */
#ifndef KILN_CACHE_BUNDLE_DRAFT_H
#define KILN_CACHE_BUNDLE_DRAFT_H

#include "cache/bundle/format.h"
#include "cache/bundle/records.h"
#include "cache/map.h"

/* Bytes that wait in the spool. */
struct kiln_spooled {
    uint64_t offset;
    uint32_t size;
};

struct kiln_draft_block {
    uint64_t name;
    struct kiln_spooled stored;
    uint64_t offset; /* in the bundle */
};

/* Contents that one or more rows have. */
struct kiln_draft_item {
    struct kiln_spooled spooled;
    uint32_t start;
    const char *origin;                   /* the path of a bundle that may have its block */
    const struct kiln_draft_block *block; /* NULL until it is packed */
};

/* Whose an item is. That decides which others it shares a block or a base with. */
struct kiln_owner {
    const char *program; /* "" for none, or for several */
    const char *options; /* of the variant: similar variants come next to each other */
    struct kiln_key target;
};

struct kiln_draft_row {
    enum kiln_section section;
    struct kiln_key key;
    struct kiln_draft_item *item;
    const struct kiln_owner *owner; /* NULL until the rows are arranged */
};

struct kiln_draft {
    struct kiln_arena arena;
    const char *path;
    unsigned level;
    int spool;
    uint64_t written;             /* to the spool's file; */
    struct kiln_buffer unwritten; /* these bytes follow those, so a small bundle never needs it */
    struct {
        struct kiln_draft_row *items;
        size_t count;
    } rows;
    struct {
        struct kiln_draft_block **items; /* in the order of the file */
        size_t count;
    } blocks;
};

kiln_status kiln_draft_put(struct kiln_spooled *out, struct kiln_draft *draft,
                           struct kiln_bytes bytes, kiln_error **error);

/* Appends the bytes to `out`. */
kiln_status kiln_draft_get(struct kiln_buffer *out, const struct kiln_draft *draft,
                           struct kiln_spooled spooled, kiln_error **error);

/* Sorts the rows as the indexes have them. */
void kiln_draft_sort(struct kiln_draft *draft);

#endif
