/*
 * The items of format 2: a row names a block, and a place in it where the item's parts start.
 *
 * Parts follow each other until their lengths, none of which is zero, add up to the item's size.
 * They all lie in that one block. A piece is named in 8 bytes, and has at least
 * KILN_SMALLEST_PIECE. An empty item has no parts, though its row still names a block. Rows of any
 * sections may lead to one item.
 *
 * Only the rows of blocks depend on where things lie, and they pass their check in no other
 * bundle. So a reader whose file is overwritten gets errors, and never a mix of the two bundles.
 */
#include "cache/bundle/blocks.h"
#include "cache/bundle/index.h"
#include "cache/bundle/storage.h"
#include "cache/fail.h"

static bool describe_section(struct kiln_index *index)
{
    const bool of_blocks = index->section == KILN_BLOCKS;
    index->row_bytes = of_blocks ? KILN_BLOCK_ROW_BYTES : KILN_ROW_BYTES;
    return of_blocks || kiln_section_rank(index->section) < KILN_MAX_SECTIONS;
}

static bool is_sound_row(const struct kiln_rows *rows, const uint8_t *row, uint64_t offset)
{
    (void)offset;
    return kiln_load32(row + KILN_ROW_BYTES - KILN_ROW_CHECK_BYTES) ==
           kiln_row_check(row, KILN_ROW_BYTES, (uint32_t)rows->index->section);
}

static struct kiln_blob blob_of(const struct kiln_row *row, enum kiln_section section)
{
    struct kiln_blob blob = {.size = kiln_load32(row->bytes + KILN_ROW_SIZE),
                             .section = section,
                             .row = row->offset,
                             .checksum = kiln_load64(row->bytes + KILN_ROW_BLOCK),
                             .start = kiln_load32(row->bytes + KILN_ROW_START)};
    memcpy(blob.key.bytes, row->bytes, sizeof blob.key.bytes);
    return blob;
}

static kiln_status row_at(struct kiln_blob *out, const struct kiln_bundle *bundle,
                          const struct kiln_index *index, uint64_t position, kiln_error **error)
{
    struct kiln_row row;
    const struct kiln_rows rows = {bundle, index, is_sound_row};
    const kiln_status status = kiln_rows_at(&row, &rows, position, error);
    if (status == KILN_OK)
        *out = blob_of(&row, index->section);
    return status;
}

static kiln_status find_row(struct kiln_blob *out, const struct kiln_bundle *bundle,
                            const struct kiln_index *index, struct kiln_key key, kiln_error **error)
{
    struct kiln_row row;
    const struct kiln_rows rows = {bundle, index, is_sound_row};
    const kiln_status status =
        kiln_rows_find(&row, &rows, (struct kiln_bytes){key.bytes, sizeof key.bytes}, error);
    if (status == KILN_OK)
        *out = blob_of(&row, index->section);
    if (status != KILN_ERROR_NOT_FOUND || !index->count)
        return status;
    /* These rows would pass in another bundle too. One that is found leads to no block there. */
    const kiln_status confirmed = kiln_storage_confirm(bundle, error);
    return confirmed == KILN_OK ? KILN_ERROR_NOT_FOUND : confirmed;
}

/* An item that is being put together. */
struct assembly {
    const struct kiln_bundle *bundle;
    const struct kiln_block *block;
    uint64_t at;   /* in the block */
    uint8_t *rest; /* of the item, which starts as zeros */
    size_t left;
};

static kiln_status malformed(const struct assembly *item, kiln_error **error)
{
    return KILN_DAMAGED(item->bundle, "an item's parts do not fit", item->block->offset, error);
}

/* The next `size` bytes of the block, or NULL if it has fewer. */
static const uint8_t *take_part(struct assembly *item, size_t size)
{
    if (!kiln_fits(item->at, size, item->block->size))
        return NULL;
    item->at += size;
    return item->block->bytes + (item->at - size);
}

/* A piece is a whole block with no base, so the work never exceeds what the item gains. */
static kiln_status add_piece(struct assembly *item, size_t length, kiln_error **error)
{
    const uint8_t *name = take_part(item, KILN_CHECKSUM_BYTES);
    if (!name || length < KILN_SMALLEST_PIECE)
        return malformed(item, error);
    struct kiln_block *piece;
    kiln_status status = kiln_block_read(&piece, item->bundle, kiln_load64(name), length, error);
    if (status == KILN_OK && (piece->based || piece->size != length))
        status = malformed(item, error);
    if (status == KILN_OK)
        memcpy(item->rest, piece->bytes, length);
    kiln_block_release(item->bundle, piece);
    return status;
}

static kiln_status add_part(struct assembly *item, kiln_error **error)
{
    const uint8_t *head = take_part(item, KILN_PART_HEAD_BYTES);
    const size_t length = head ? kiln_load32(head) / KILN_PART_KINDS : 0;
    if (!length || length > item->left)
        return malformed(item, error);
    const enum kiln_part kind = kiln_load32(head) % KILN_PART_KINDS;
    const uint8_t *bytes = kind == KILN_PART_BYTES ? take_part(item, length) : NULL;
    kiln_status status = KILN_OK;
    if (bytes)
        memcpy(item->rest, bytes, length);
    else if (kind == KILN_PART_PIECE)
        status = add_piece(item, length, error);
    else if (kind != KILN_PART_ZEROS)
        status = malformed(item, error);
    item->rest += length;
    item->left -= length;
    return status;
}

static kiln_status read_item(struct kiln_bytes *out, const struct kiln_bundle *bundle,
                             const struct kiln_blob *blob, struct kiln_arena *arena,
                             kiln_error **error)
{
    struct kiln_block *block;
    kiln_status status = kiln_block_read(&block, bundle, blob->checksum, blob->size, error);
    if (status != KILN_OK)
        return status;
    uint8_t *bytes = kiln_arena_array(arena, (size_t)blob->size + 1, 1);
    struct assembly item = {bundle, block, blob->start, bytes, blob->size};
    if (!bytes)
        status = KILN_FAIL_MEMORY(error);
    while (status == KILN_OK && item.left)
        status = add_part(&item, error);
    kiln_block_release(bundle, block);
    if (status == KILN_OK)
        *out = (struct kiln_bytes){bytes, blob->size};
    return status;
}

const struct kiln_reader kiln_format_2_reader = {describe_section, row_at, find_row, read_item};
