/* Reading an index: rows of one size, sorted by a hash at their start, each with its own check. */
#ifndef KILN_CACHE_BUNDLE_INDEX_H
#define KILN_CACHE_BUNDLE_INDEX_H

#include "cache/bundle/reader.h"

enum {
    KILN_LONGEST_ROW = 48
};

struct kiln_row {
    uint8_t bytes[KILN_LONGEST_ROW];
    uint64_t offset;
};

struct kiln_rows {
    const struct kiln_bundle *bundle;
    const struct kiln_index *index;
    bool (*is_sound)(const struct kiln_rows *rows, const uint8_t *row, uint64_t offset);
};

kiln_status kiln_rows_at(struct kiln_row *out, const struct kiln_rows *rows, uint64_t position,
                         kiln_error **error);

/* The row that starts with `key`, of 4 bytes or more. It fails as kiln_bundle_find() does. */
kiln_status kiln_rows_find(struct kiln_row *out, const struct kiln_rows *rows,
                           struct kiln_bytes key, kiln_error **error);

#endif
