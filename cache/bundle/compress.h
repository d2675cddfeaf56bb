/* Turning a block's contents into its stored bytes. */
#ifndef KILN_CACHE_BUNDLE_COMPRESS_H
#define KILN_CACHE_BUNDLE_COMPRESS_H

#include "cache/bundle/bundle.h"
#include "cache/bundle/draft.h"

#include <zlib.h>

/* Starts zeroed, but for `draft`. */
struct kiln_compressor {
    struct kiln_draft *draft;
    z_stream stream;
    bool started;                 /* the stream is set up on first use */
    const char *origin;           /* of the last block */
    struct kiln_bundle *previous; /* that bundle, or NULL if it is of no use */
    struct kiln_buffer stored;
    struct kiln_map blocks; /* the draft's, by the key of their stored bytes */
};

/* What a block is made from. */
struct kiln_block_contents {
    struct kiln_bytes bytes;
    const struct kiln_draft_row *first;  /* its first item's row, or NULL for a piece */
    const struct kiln_draft_block *base; /* or NULL */
    struct kiln_bytes base_bytes;
};

void kiln_compressor_close(struct kiln_compressor *compressor);

/*
 * Adds a block to the draft, unless it has an equal one. Where its first item's origin has a block
 * of the same contents, its bytes are taken, since inflating is ten times as fast as deflating.
 */
kiln_status kiln_compress(const struct kiln_draft_block **out, struct kiln_compressor *compressor,
                          const struct kiln_block_contents *contents, kiln_error **error);

#endif
