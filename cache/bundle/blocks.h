/*
 * Reading the blocks of format 2. A program's variants are mostly asked for together, and share
 * blocks and a base, so a few small blocks are kept. Threads take one out to use it, with no lock.
 */
#ifndef KILN_CACHE_BUNDLE_BLOCKS_H
#define KILN_CACHE_BUNDLE_BLOCKS_H

#include "cache/bundle/reader.h"

struct kiln_block {
    uint64_t name;
    uint64_t offset; /* for messages */
    uint32_t size;   /* of its contents */
    uint32_t held;   /* how many of those `bytes` has: all, or enough for a dictionary */
    bool based;
    uint64_t base;
    uint8_t bytes[];
};

/* NULL when memory runs out. */
struct kiln_recent *kiln_recent_create(void);
void kiln_recent_free(struct kiln_recent *recent);

/*
 * All of a block's contents. One that is far larger than the `wanted` bytes that it is read for
 * is refused. Hand it back with kiln_block_release(), which accepts NULL.
 */
kiln_status kiln_block_read(struct kiln_block **out, const struct kiln_bundle *bundle,
                            uint64_t name, size_t wanted, kiln_error **error);
void kiln_block_release(const struct kiln_bundle *bundle, struct kiln_block *block);

/* A block as it is stored, for the caller to free(). */
kiln_status kiln_block_read_stored(uint8_t **out, struct kiln_extent *extent,
                                   const struct kiln_bundle *bundle, uint64_t name,
                                   kiln_error **error);

/* Checks an item's block and its base, and inflates neither. Gives the size of the contents too. */
kiln_status kiln_block_check(struct kiln_extent *extent, uint32_t *size,
                             const struct kiln_bundle *bundle, const struct kiln_blob *blob,
                             kiln_error **error);

#endif
