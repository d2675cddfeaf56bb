/*
 * The stored bytes are those that deflating would give, unless another zlib wrote them. So the same
 * contents give the same bundle only with the same zlib.
 */
#include "cache/bundle/origin.h"

#include "cache/bundle/blocks.h"

#include <stdlib.h>

static const struct kiln_bundle *open_origin(struct kiln_origin_bundle *origin, const char *path,
                                             unsigned level)
{
    if (path == origin->path)
        return origin->bundle;
    origin->path = path;
    kiln_bundle_close(origin->bundle);
    if (kiln_bundle_open(&origin->bundle, path, NULL) == KILN_OK &&
        (origin->bundle->version != KILN_FORMAT_VERSION || origin->bundle->level != level)) {
        kiln_bundle_close(origin->bundle);
        origin->bundle = NULL;
    }
    return origin->bundle;
}

static bool holds(const struct kiln_block *block, const struct kiln_block_contents *contents)
{
    return block->size == contents->bytes.size && block->based == (contents->base != NULL) &&
           (!block->based || block->base == contents->base->name) &&
           !memcmp(block->bytes, contents->bytes.data, block->size);
}

/* The stored bytes of the row's block, to be freed, if it has these contents; or else NULL. */
static uint8_t *read_if_equal(struct kiln_extent *extent, const struct kiln_bundle *bundle,
                              const struct kiln_draft_row *row,
                              const struct kiln_block_contents *contents)
{
    struct kiln_blob blob;
    struct kiln_block *block = NULL;
    uint8_t *stored = NULL;
    if (!kiln_bundle_find(&blob, bundle, row->section, row->key, NULL) &&
        !kiln_block_read(&block, bundle, blob.checksum, contents->bytes.size, NULL) &&
        holds(block, contents) &&
        kiln_block_read_stored(&stored, extent, bundle, blob.checksum, NULL)) {
        free(stored);
        stored = NULL;
    }
    kiln_block_release(bundle, block);
    return stored;
}

kiln_status kiln_compress_or_take(const struct kiln_draft_block **out,
                                  struct kiln_compressor *compressor,
                                  struct kiln_origin_bundle *origin,
                                  const struct kiln_draft_row *row,
                                  const struct kiln_block_contents *contents, kiln_error **error)
{
    const struct kiln_draft *draft = compressor->draft;
    const struct kiln_bundle *bundle = kiln_is_worth_deflating(draft, contents->bytes)
                                           ? open_origin(origin, row->item->origin, draft->level)
                                           : NULL;
    struct kiln_extent extent;
    uint8_t *stored = bundle ? read_if_equal(&extent, bundle, row, contents) : NULL;
    if (!stored)
        return kiln_compress(out, compressor, contents, error);
    const kiln_status status =
        kiln_compressor_add(out, compressor, (struct kiln_bytes){stored, extent.size}, error);
    free(stored);
    return status;
}
