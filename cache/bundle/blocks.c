/*
 * After its first byte, a deflated block has the size of its contents in 4 bytes, then its base's
 * name in 8 if it has one, then one raw deflate stream (RFC 1951). A base is a block that has no
 * base itself. The preset dictionary is the first KILN_DICTIONARY_BYTES of its contents, or all of
 * them if there are fewer.
 *
 * Contents have at most LARGEST_CONTENTS bytes, and no fewer than their stream. They are at most
 * KILN_MOST_BESIDE_AN_ITEM larger than any item that starts in them. A block that breaks one of
 * these rules counts as damaged.
 */
#include "cache/bundle/blocks.h"

#include "cache/bundle/index.h"
#include "cache/bundle/storage.h"
#include "cache/fail.h"
#include "cache/limits.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <zlib.h>

enum {
    RECENT_SLOTS = 16,
    LARGEST_RECENT = 64 << 10, /* of a larger block, only what a base needs is kept */
    LARGEST_CONTENTS = KILN_MAX_BLOB_BYTES + KILN_PART_HEAD_BYTES
};

struct kiln_recent {
    struct kiln_block *_Atomic slots[RECENT_SLOTS];
};

struct kiln_recent *kiln_recent_create(void)
{
    return calloc(1, sizeof(struct kiln_recent));
}

void kiln_recent_free(struct kiln_recent *recent)
{
    for (size_t i = 0; recent && i < RECENT_SLOTS; i++)
        free(recent->slots[i]);
    free(recent);
}

/* Puts `block`, or NULL, in the slot for `name`, and returns what was there. */
static struct kiln_block *swap_recent(const struct kiln_bundle *bundle, uint64_t name,
                                      struct kiln_block *block)
{
    return bundle->recent ? atomic_exchange(&bundle->recent->slots[name % RECENT_SLOTS], block)
                          : block;
}

static uint32_t dictionary_size(uint32_t size)
{
    return size < KILN_DICTIONARY_BYTES ? size : KILN_DICTIONARY_BYTES;
}

void kiln_block_release(const struct kiln_bundle *bundle, struct kiln_block *block)
{
    if (block && block->based) {
        free(block);
        return;
    }
    if (block && block->held > LARGEST_RECENT) {
        struct kiln_block *start = realloc(block, sizeof *block + KILN_DICTIONARY_BYTES);
        if (start)
            start->held = KILN_DICTIONARY_BYTES;
        else
            free(block);
        block = start;
    }
    if (block)
        free(swap_recent(bundle, block->name, block));
}

static struct kiln_block *take_recent(const struct kiln_bundle *bundle, uint64_t name, bool whole)
{
    struct kiln_block *block = swap_recent(bundle, name, NULL);
    if (block && block->name == name && (!whole || block->held == block->size))
        return block;
    kiln_block_release(bundle, block);
    return NULL;
}

static bool is_sound_block_row(const struct kiln_rows *rows, const uint8_t *row, uint64_t offset)
{
    return kiln_load32(row + KILN_BLOCK_ROW_BYTES - KILN_ROW_CHECK_BYTES) ==
           kiln_row_check(row, KILN_BLOCK_ROW_BYTES, rows->bundle->id + offset);
}

kiln_status kiln_block_read_stored(uint8_t **out, struct kiln_extent *extent,
                                   const struct kiln_bundle *bundle, uint64_t name,
                                   kiln_error **error)
{
    *out = NULL;
    uint8_t key[KILN_CHECKSUM_BYTES];
    kiln_store64(key, name);
    struct kiln_row row;
    const struct kiln_rows rows = {bundle, &bundle->blocks, is_sound_block_row};
    const kiln_status status =
        kiln_rows_find(&row, &rows, (struct kiln_bytes){key, sizeof key}, error);
    if (status == KILN_ERROR_NOT_FOUND)
        return KILN_DAMAGED(bundle, "a block is missing from the index", bundle->blocks.offset,
                            error);
    if (status != KILN_OK)
        return status;
    *extent = (struct kiln_extent){.offset = kiln_load64(row.bytes + KILN_BLOCK_ROW_OFFSET),
                                   .size = kiln_load32(row.bytes + KILN_BLOCK_ROW_SIZE)};
    if (!extent->size || extent->size > KILN_BLOCK_SIZE + LARGEST_CONTENTS)
        return KILN_DAMAGED(bundle, "a block has an impossible size", row.offset, error);
    return kiln_storage_read_checked(out, bundle, *extent, name, error);
}

static kiln_status check_size(const struct kiln_bundle *bundle, uint32_t size, size_t wanted,
                              uint64_t offset, kiln_error **error)
{
    return size > (uint64_t)wanted + KILN_MOST_BESIDE_AN_ITEM
               ? KILN_DAMAGED(bundle, "a block is too large for its item", offset, error)
               : KILN_OK;
}

/* A stored block, with its head read. */
struct stored {
    uint8_t *bytes; /* to free() */
    struct kiln_extent extent;
    enum kiln_method method;
    uint32_t size;
    uint64_t base;
    struct kiln_bytes data;
};

static kiln_status read_stored(struct stored *out, const struct kiln_bundle *bundle, uint64_t name,
                               bool as_base, kiln_error **error)
{
    *out = (struct stored){0};
    const kiln_status status =
        kiln_block_read_stored(&out->bytes, &out->extent, bundle, name, error);
    if (status != KILN_OK)
        return status;
    out->method = (enum kiln_method)out->bytes[0];
    const size_t head = kiln_block_head_bytes(out->method);
    if (out->method > (as_base ? KILN_METHOD_DEFLATE : KILN_METHOD_BASED) ||
        head > out->extent.size)
        return KILN_DAMAGED(bundle, "a block is malformed", out->extent.offset, error);
    out->data = (struct kiln_bytes){out->bytes + head, out->extent.size - head};
    out->size = out->method == KILN_METHOD_PLAIN ? (uint32_t)out->data.size
                                                 : kiln_load32(out->bytes + KILN_BLOCK_SIZE);
    if (out->method == KILN_METHOD_BASED)
        out->base = kiln_load64(out->bytes + KILN_BLOCK_BASE);
    if (out->size > LARGEST_CONTENTS || out->size < out->data.size ||
        out->size / KILN_MOST_INFLATION > out->data.size)
        return KILN_DAMAGED(bundle, "a block has impossible sizes", out->extent.offset, error);
    return KILN_OK;
}

/* Fills the `held` bytes of the block. Returns one of zlib's codes. */
static int inflate_block(struct kiln_block *block, struct kiln_bytes data,
                         const struct kiln_block *base)
{
    z_stream stream = {.next_in = (Bytef *)data.data,
                       .avail_in = (uInt)data.size,
                       .next_out = block->bytes,
                       .avail_out = block->held};
    int result = inflateInit2(&stream, -MAX_WBITS);
    if (result != Z_OK)
        return result;
    if (base)
        result = inflateSetDictionary(&stream, base->bytes, dictionary_size(base->size));
    if (result == Z_OK)
        result = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    if (result == Z_MEM_ERROR)
        return result;
    const int wanted = block->held == block->size ? Z_STREAM_END : Z_BUF_ERROR;
    return result == wanted && !stream.avail_out ? Z_OK : Z_DATA_ERROR;
}

static kiln_status read_block(struct kiln_block **out, const struct kiln_bundle *bundle,
                              uint64_t name, size_t wanted, bool as_base, kiln_error **error);

static kiln_status fill_block(struct kiln_block *block, const struct stored *stored,
                              const struct kiln_bundle *bundle, kiln_error **error)
{
    if (stored->method == KILN_METHOD_PLAIN) {
        memcpy(block->bytes, stored->data.data, block->held);
        return KILN_OK;
    }
    struct kiln_block *base = NULL;
    const kiln_status status =
        block->based ? read_block(&base, bundle, block->base, LARGEST_CONTENTS, true, error)
                     : KILN_OK;
    if (status != KILN_OK)
        return status;
    const int result = inflate_block(block, stored->data, base);
    kiln_block_release(bundle, base);
    if (result == Z_MEM_ERROR)
        return KILN_FAIL_MEMORY(error);
    return result == Z_OK ? KILN_OK
                          : KILN_DAMAGED(bundle, "a block does not inflate", block->offset, error);
}

static kiln_status read_block(struct kiln_block **out, const struct kiln_bundle *bundle,
                              uint64_t name, size_t wanted, bool as_base, kiln_error **error)
{
    if ((*out = take_recent(bundle, name, !as_base)))
        return KILN_OK;
    struct stored stored;
    kiln_status status = read_stored(&stored, bundle, name, as_base, error);
    if (status == KILN_OK)
        status = check_size(bundle, stored.size, wanted, stored.extent.offset, error);
    const uint32_t held = as_base ? dictionary_size(stored.size) : stored.size;
    struct kiln_block *block = status == KILN_OK ? malloc(sizeof *block + held) : NULL;
    if (block) {
        *block = (struct kiln_block){
            name,       stored.extent.offset, stored.size, held, stored.method == KILN_METHOD_BASED,
            stored.base};
        status = fill_block(block, &stored, bundle, error);
    } else if (status == KILN_OK) {
        status = KILN_FAIL_MEMORY(error);
    }
    free(stored.bytes);
    if (status == KILN_OK)
        *out = block;
    else
        free(block);
    return status;
}

kiln_status kiln_block_read(struct kiln_block **out, const struct kiln_bundle *bundle,
                            uint64_t name, size_t wanted, kiln_error **error)
{
    return read_block(out, bundle, name, wanted, false, error);
}

kiln_status kiln_block_check(struct kiln_extent *extent, uint32_t *size,
                             const struct kiln_bundle *bundle, const struct kiln_blob *blob,
                             kiln_error **error)
{
    struct stored stored, base = {0};
    kiln_status status = read_stored(&stored, bundle, blob->checksum, false, error);
    if (status == KILN_OK)
        status = check_size(bundle, stored.size, blob->size, stored.extent.offset, error);
    if (status == KILN_OK && stored.method == KILN_METHOD_BASED)
        status = read_stored(&base, bundle, stored.base, true, error);
    *extent = stored.extent;
    *size = stored.size;
    free(stored.bytes);
    free(base.bytes);
    return status;
}
