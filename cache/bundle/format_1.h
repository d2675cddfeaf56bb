/* The layout of format 1, where it differs from today's. format_1.c describes it. */
#ifndef KILN_CACHE_BUNDLE_FORMAT_1_H
#define KILN_CACHE_BUNDLE_FORMAT_1_H

#include "cache/bundle/reader.h"

/* A row starts with its key, and leads straight to its blob. */
enum {
    KILN_ROW_1_OFFSET = 16,
    KILN_ROW_1_STORED_SIZE = 24,
    KILN_ROW_1_SIZE = 28,
    KILN_ROW_1_BLOB_CHECKSUM = 32,
    KILN_ROW_1_CHECKSUM = 40,
    KILN_ROW_1_BYTES = 48
};

/* Key of a text: the text, with a NUL and a key in place of each piece that is in KILN_SOURCES. */
#define KILN_OUTLINES ((enum kiln_section)KILN_TAG('O', 'U', 'T', 'L'))

/* As kiln_bundle_extent(). */
kiln_status kiln_format_1_extent(struct kiln_extent *out, const struct kiln_bundle *bundle,
                                 const struct kiln_blob *blob, kiln_error **error);

#endif
