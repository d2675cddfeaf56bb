/* What stands behind bundle.h: one table of functions for each way of holding items. */
#ifndef KILN_CACHE_BUNDLE_READER_H
#define KILN_CACHE_BUNDLE_READER_H

#include "cache/bundle/bundle.h"

/* Each member does the work of the kiln_bundle_ function of its name. */
struct kiln_reader {
    /* Fills in the row's size and `internal`. Returns whether the format knows the section. */
    bool (*describe)(struct kiln_index *index);
    kiln_status (*row)(struct kiln_blob *out, const struct kiln_bundle *bundle,
                       const struct kiln_index *index, uint64_t position, kiln_error **error);
    kiln_status (*find)(struct kiln_blob *out, const struct kiln_bundle *bundle,
                        const struct kiln_index *index, struct kiln_key key, kiln_error **error);
    kiln_status (*read)(struct kiln_bytes *out, const struct kiln_bundle *bundle,
                        const struct kiln_blob *blob, struct kiln_arena *arena, kiln_error **error);
    kiln_status (*check)(const struct kiln_bundle *bundle, const struct kiln_blob *blob,
                         kiln_error **error);
    kiln_status (*extent)(struct kiln_extent *out, const struct kiln_bundle *bundle,
                          const struct kiln_blob *blob, kiln_error **error);
};

extern const struct kiln_reader kiln_format_1_reader, kiln_format_2_reader;

/* An empty one if the bundle lacks the section. */
struct kiln_index kiln_bundle_index(const struct kiln_bundle *bundle, enum kiln_section section);

enum {
    KILN_MOST_INFLATION = 1032 /* deflate's best ratio */
};

#endif
