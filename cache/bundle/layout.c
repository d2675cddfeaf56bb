/*
 * Indexes come in the order of their sections' ranks, then the index of blocks. An empty section
 * has none. The id is a chain over the sections' rows in file order: it starts at 0, and each row
 * replaces it with the checksum of all its bytes, seeded with the id so far.
 */
#include "cache/bundle/layout.h"

#include "cache/bundle/bundle.h"
#include "cache/fail.h"
#include "cache/file.h"

#include <stdlib.h>

enum {
    FLUSH_BYTES = 1 << 18
};

struct layout {
    struct kiln_draft *draft;
    struct kiln_index indexes[KILN_MAX_SECTIONS]; /* the last is that of the blocks */
    uint32_t index_count;
    struct kiln_draft_block **by_name;
    uint64_t size;
    uint64_t id;
};

static void encode_row(uint8_t bytes[KILN_ROW_BYTES], const struct kiln_draft_row *row)
{
    memcpy(bytes, row->key.bytes, sizeof row->key.bytes);
    kiln_store64(bytes + KILN_ROW_BLOCK, row->item->block->name);
    kiln_store32(bytes + KILN_ROW_START, row->item->start);
    kiln_store32(bytes + KILN_ROW_SIZE, row->item->spooled.size);
    kiln_row_seal(bytes, KILN_ROW_BYTES, (uint32_t)row->section);
}

static int compare_block_names(const void *left, const void *right)
{
    const struct kiln_draft_block *const *a = left, *const *b = right;
    uint8_t first[KILN_CHECKSUM_BYTES], second[KILN_CHECKSUM_BYTES];
    kiln_store64(first, (*a)->name);
    kiln_store64(second, (*b)->name);
    return memcmp(first, second, sizeof first);
}

/* False if there are too many sections. */
static bool count_rows(struct layout *layout)
{
    kiln_draft_sort(layout->draft);
    struct kiln_index *index = NULL;
    KILN_EACH (const struct kiln_draft_row, row, layout->draft->rows) {
        if (!index || index->section != row->section) {
            if (layout->index_count == KILN_MAX_SECTIONS - 1)
                return false;
            index = &layout->indexes[layout->index_count++];
            *index = (struct kiln_index){row->section, .row_bytes = KILN_ROW_BYTES};
        }
        index->count++;
        uint8_t bytes[KILN_ROW_BYTES];
        encode_row(bytes, row);
        layout->id = kiln_checksum((struct kiln_bytes){bytes, sizeof bytes}, layout->id);
    }
    layout->indexes[layout->index_count++] = (struct kiln_index){
        KILN_BLOCKS, .count = layout->draft->blocks.count, .row_bytes = KILN_BLOCK_ROW_BYTES};
    return true;
}

static kiln_status lay_out(struct layout *layout, kiln_error **error)
{
    struct kiln_draft *draft = layout->draft;
    if (!count_rows(layout))
        return KILN_FAIL(error, KILN_ERROR_LIMIT, "%s would have more than %d sections",
                         draft->path, KILN_MAX_SECTIONS);
    layout->size = KILN_HEADER_BYTES + layout->index_count * KILN_TABLE_BYTES + KILN_CHECKSUM_BYTES;
    for (uint32_t i = 0; i < layout->index_count; i++) {
        layout->indexes[i].offset = layout->size;
        layout->size += layout->indexes[i].count * layout->indexes[i].row_bytes;
    }
    const size_t count = draft->blocks.count;
    if (!(layout->by_name = kiln_arena_array(&draft->arena, count, sizeof *layout->by_name)))
        return KILN_FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        struct kiln_draft_block *block = layout->by_name[i] = draft->blocks.items[i];
        block->offset = layout->size;
        layout->size += block->stored.size;
    }
    qsort(layout->by_name, count, sizeof *layout->by_name, compare_block_names);
    for (size_t i = 1; i < count; i++)
        if (layout->by_name[i]->name == layout->by_name[i - 1]->name)
            return KILN_FAIL(error, KILN_ERROR_LIMIT,
                             "two blocks of %s have one checksum: use another --level",
                             draft->path);
    return KILN_OK;
}

static bool is_required(enum kiln_section section)
{
    return section == KILN_BLOCKS || (section != KILN_TUNINGS && section != KILN_DRIVER_CODE &&
                                      kiln_section_rank(section) < KILN_MAX_SECTIONS);
}

static void add_header(struct kiln_buffer *out, const struct layout *layout)
{
    kiln_buffer_add_text(out, KILN_MAGIC);
    kiln_buffer_add32(out, KILN_FORMAT_VERSION);
    kiln_buffer_add32(out, layout->index_count);
    kiln_buffer_add64(out, layout->size);
    kiln_buffer_add64(out, layout->id);
    kiln_buffer_add32(out, layout->draft->level);
    for (uint32_t i = 0; i < layout->index_count; i++) {
        const struct kiln_index *index = &layout->indexes[i];
        kiln_buffer_add32(out, index->section);
        kiln_buffer_add32(out, is_required(index->section) ? KILN_SECTION_REQUIRED : 0);
        kiln_buffer_add64(out, index->offset);
        kiln_buffer_add64(out, index->count);
    }
    kiln_buffer_add64(out, kiln_checksum(kiln_buffer_bytes(out), 0));
}

static void add_block_row(struct kiln_buffer *out, const struct layout *layout, size_t position)
{
    const struct kiln_draft_block *block = layout->by_name[position];
    const uint64_t offset =
        layout->indexes[layout->index_count - 1].offset + (uint64_t)position * KILN_BLOCK_ROW_BYTES;
    uint8_t row[KILN_BLOCK_ROW_BYTES];
    kiln_store64(row, block->name);
    kiln_store64(row + KILN_BLOCK_ROW_OFFSET, block->offset);
    kiln_store32(row + KILN_BLOCK_ROW_SIZE, block->stored.size);
    kiln_row_seal(row, sizeof row, layout->id + offset);
    kiln_buffer_add(out, row, sizeof row);
}

/* Writes out what is pending, once there are `least` bytes of it. */
static kiln_status flush(struct kiln_buffer *pending, const struct kiln_output *output,
                         size_t least, kiln_error **error)
{
    if (pending->failed)
        return KILN_FAIL_MEMORY(error);
    if (pending->size < least)
        return KILN_OK;
    if (!kiln_file_write(output->fd, pending->data, pending->size))
        return KILN_FAIL_ERRNO(error, "write", output->path);
    pending->size = 0;
    return KILN_OK;
}

kiln_status kiln_draft_write(struct kiln_draft *draft, const struct kiln_output *output,
                             kiln_error **error)
{
    struct layout layout = {.draft = draft};
    kiln_status status = lay_out(&layout, error);
    if (status != KILN_OK)
        return status;
    struct kiln_buffer pending = {0};
    add_header(&pending, &layout);
    for (size_t i = 0; status == KILN_OK && i < draft->rows.count; i++) {
        uint8_t row[KILN_ROW_BYTES];
        encode_row(row, &draft->rows.items[i]);
        kiln_buffer_add(&pending, row, sizeof row);
        status = flush(&pending, output, FLUSH_BYTES, error);
    }
    for (size_t i = 0; status == KILN_OK && i < draft->blocks.count; i++) {
        add_block_row(&pending, &layout, i);
        status = flush(&pending, output, FLUSH_BYTES, error);
    }
    for (size_t i = 0; status == KILN_OK && i < draft->blocks.count; i++) {
        status = kiln_draft_get(&pending, draft, draft->blocks.items[i]->stored, error);
        if (status == KILN_OK)
            status = flush(&pending, output, FLUSH_BYTES, error);
    }
    if (status == KILN_OK)
        status = flush(&pending, output, 0, error);
    kiln_buffer_release(&pending);
    return status;
}
