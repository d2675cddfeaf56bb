/*
 * A reader depends on nothing that is decided here. One damaged byte costs at most this, with the
 * blocks whose base is the damaged one:
 *
 *   the header             the whole bundle
 *   a section's row        that item
 *   a block, or its row    KILN_RUN_ITEMS items of one group, and any others with the same bytes
 *   a piece, or its row    the sources that include that header
 *
 * A program that loses a binary or an entry builds from source. One that loses a source or a
 * variant still hits, and gets an error on a miss. One that loses its own record, which shares a
 * block with the names of its kernels, gets an error when it asks by name.
 *
 * No dictionary is trained on the whole bundle. It would save no more than the bases do, and an
 * edit to any kernel would change every block.
 */
#include "cache/bundle/packer.h"

#include "cache/bundle/arrange.h"
#include "cache/bundle/origin.h"
#include "cache/bundle/parts.h"
#include "cache/bundle/sharing.h"
#include "cache/fail.h"

enum {
    /* Items share a block up to this size. A hit inflates the whole of an urgent one. */
    URGENT_BLOCK_BYTES = 2 << 10,
    BLOCK_BYTES = 64 << 10,
    /* A dictionary reaches only the start of a block. Beyond this it costs more than it saves. */
    LARGEST_WITH_BASE = 256 << 10
};

_Static_assert((int)BLOCK_BYTES <= KILN_MOST_BESIDE_AN_ITEM, "a reader would refuse such blocks");

struct packer {
    struct kiln_draft *draft;
    struct kiln_sharing sharing;
    struct kiln_compressor compressor;
    struct kiln_origin_bundle origin;
    struct kiln_buffer item;

    /* The run in hand. */
    const struct kiln_draft_row *rows[KILN_RUN_ITEMS];
    size_t count;
    size_t packed;            /* how many of those are in finished blocks */
    struct kiln_buffer block; /* the contents of the others */
    const struct kiln_draft_block *base;
    struct kiln_buffer base_bytes;
};

static kiln_status pack_text(struct kiln_buffer *out, struct packer *packer, const char *text,
                             kiln_error **error)
{
    const uint8_t *done = (const uint8_t *)text;
    for (struct kiln_bytes bytes; (bytes = kiln_shared_piece_at(text)).size; text += bytes.size) {
        struct kiln_shared_piece *piece = kiln_sharing_find(&packer->sharing, bytes);
        if (!piece)
            continue;
        const kiln_status status =
            piece->block ? KILN_OK
                         : kiln_compress(&piece->block, &packer->compressor,
                                         &(struct kiln_block_contents){.bytes = bytes}, error);
        if (status != KILN_OK)
            return status;
        kiln_part_add_bytes(out, done, bytes.data);
        kiln_part_begin(out, KILN_PART_PIECE, bytes.size);
        kiln_buffer_add64(out, piece->block->name);
        done = bytes.data + bytes.size;
    }
    kiln_part_add_bytes(out, done, (const uint8_t *)text);
    return KILN_OK;
}

static kiln_status finish_block(struct packer *packer, kiln_error **error)
{
    if (packer->packed == packer->count)
        return KILN_OK;
    if (packer->block.failed)
        return KILN_FAIL_MEMORY(error);
    const bool small = packer->block.size <= LARGEST_WITH_BASE;
    const struct kiln_block_contents contents = {kiln_buffer_bytes(&packer->block),
                                                 small ? packer->base : NULL,
                                                 kiln_buffer_bytes(&packer->base_bytes)};
    const struct kiln_draft_block *block;
    const kiln_status status =
        kiln_compress_or_take(&block, &packer->compressor, &packer->origin,
                              packer->rows[packer->packed], &contents, error);
    if (status != KILN_OK)
        return status;
    while (packer->packed < packer->count)
        packer->rows[packer->packed++]->item->block = block;
    if (small && !packer->base) {
        const struct kiln_buffer spare = packer->base_bytes;
        packer->base = block;
        packer->base_bytes = packer->block;
        packer->block = spare;
    }
    packer->block.size = 0;
    return KILN_OK;
}

static kiln_status finish_run(struct packer *packer, kiln_error **error)
{
    const kiln_status status = finish_block(packer, error);
    packer->count = packer->packed = 0;
    packer->base = NULL;
    return status;
}

static bool is_placed(const struct packer *packer, const struct kiln_draft_item *item)
{
    for (size_t i = packer->packed; i < packer->count; i++)
        if (packer->rows[i]->item == item)
            return true;
    return item->block != NULL;
}

static kiln_status encode(struct kiln_buffer *parts, struct packer *packer,
                          const struct kiln_draft_row *row, kiln_error **error)
{
    packer->item.size = 0;
    kiln_status status = kiln_draft_get(&packer->item, packer->draft, row->item->spooled, error);
    const struct kiln_bytes contents = kiln_buffer_bytes(&packer->item);
    if (status == KILN_OK && kiln_is_cut(row, contents))
        status = pack_text(parts, packer, kiln_buffer_text(&packer->item), error);
    else if (status == KILN_OK)
        kiln_parts_encode(parts, contents);
    return status == KILN_OK && parts->failed ? KILN_FAIL_MEMORY(error) : status;
}

static kiln_status pack_row(struct packer *packer, const struct kiln_draft_row *row,
                            kiln_error **error)
{
    kiln_status status = KILN_OK;
    if (packer->count == KILN_RUN_ITEMS ||
        (packer->count && !kiln_row_joins(packer->rows[packer->count - 1], row)))
        status = finish_run(packer, error);
    struct kiln_buffer parts = {0};
    if (status == KILN_OK)
        status = encode(&parts, packer, row, error);
    const size_t room = kiln_section_is_urgent(row->section) ? URGENT_BLOCK_BYTES : BLOCK_BYTES;
    if (status == KILN_OK && packer->block.size + parts.size > room)
        status = finish_block(packer, error);
    row->item->start = (uint32_t)packer->block.size;
    packer->rows[packer->count++] = row;
    kiln_buffer_add(&packer->block, parts.data, parts.size);
    kiln_buffer_release(&parts);
    return status;
}

kiln_status kiln_draft_pack(struct kiln_draft *draft, kiln_error **error)
{
    struct packer packer = {.draft = draft, .compressor = {.draft = draft}};
    kiln_status status = kiln_draft_arrange(draft, error);
    if (status == KILN_OK)
        status = kiln_sharing_count(&packer.sharing, draft, error);
    for (size_t i = 0; status == KILN_OK && i < draft->rows.count; i++)
        if (!is_placed(&packer, draft->rows.items[i].item))
            status = pack_row(&packer, &draft->rows.items[i], error);
    if (status == KILN_OK)
        status = finish_run(&packer, error);
    kiln_compressor_close(&packer.compressor);
    kiln_bundle_close(packer.origin.bundle);
    kiln_sharing_release(&packer.sharing);
    kiln_buffer_release(&packer.item);
    kiln_buffer_release(&packer.block);
    kiln_buffer_release(&packer.base_bytes);
    return status;
}
