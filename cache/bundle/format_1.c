/*
 * Reading format 1, which Kiln no longer writes. It has the same header, sections, records and
 * keys, and no blocks. A row leads straight to a blob, and holds the checksum of its stored bytes.
 * The row's own checksum has all 8 bytes, and is seeded with the bundle's id plus the row's offset.
 * A blob is the item itself if its two sizes are equal, and else one smaller zlib stream (RFC
 * 1950). The sections OUTL and FORM are marked as required.
 */
#include "cache/bundle/format_1.h"

#include "cache/bundle/index.h"
#include "cache/bundle/storage.h"
#include "cache/fail.h"
#include "cache/limits.h"

#include <stdlib.h>
#include <zlib.h>

/* It holds nothing: it only made the first release refuse a bundle. */
#define FORMS ((enum kiln_section)KILN_TAG('F', 'O', 'R', 'M'))

enum {
    SMALLEST_PIECE = 256 /* that an outline may refer to */
};

static bool describe(struct kiln_index *index)
{
    index->row_bytes = KILN_ROW_1_BYTES;
    index->internal = index->section == KILN_OUTLINES || index->section == FORMS;
    return index->internal || kiln_section_rank(index->section) < KILN_MAX_SECTIONS;
}

static bool is_sound_row(const struct kiln_rows *rows, const uint8_t *row, uint64_t offset)
{
    return kiln_load64(row + KILN_ROW_1_CHECKSUM) ==
           kiln_checksum((struct kiln_bytes){row, KILN_ROW_1_CHECKSUM}, rows->bundle->id + offset);
}

static struct kiln_blob blob_of(const struct kiln_row *row, enum kiln_section section)
{
    struct kiln_blob blob = {.size = kiln_load32(row->bytes + KILN_ROW_1_SIZE),
                             .section = section,
                             .row = row->offset,
                             .checksum = kiln_load64(row->bytes + KILN_ROW_1_BLOB_CHECKSUM),
                             .offset = kiln_load64(row->bytes + KILN_ROW_1_OFFSET),
                             .stored_size = kiln_load32(row->bytes + KILN_ROW_1_STORED_SIZE)};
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

static kiln_status find_in(struct kiln_blob *out, const struct kiln_bundle *bundle,
                           enum kiln_section section, struct kiln_key key, kiln_error **error)
{
    struct kiln_row row;
    const struct kiln_index index = kiln_bundle_index(bundle, section);
    const struct kiln_rows rows = {bundle, &index, is_sound_row};
    const kiln_status status =
        kiln_rows_find(&row, &rows, (struct kiln_bytes){key.bytes, sizeof key.bytes}, error);
    if (status == KILN_OK)
        *out = blob_of(&row, section);
    return status;
}

/* A source is in one of two indexes. Damage in either must not hide what the other has. */
static kiln_status find(struct kiln_blob *out, const struct kiln_bundle *bundle,
                        const struct kiln_index *index, struct kiln_key key, kiln_error **error)
{
    const bool source = index->section == KILN_SOURCES;
    if (source && find_in(out, bundle, KILN_OUTLINES, key, NULL) == KILN_OK)
        return KILN_OK;
    const kiln_status status = find_in(out, bundle, index->section, key, error);
    return source && status == KILN_ERROR_NOT_FOUND
               ? find_in(out, bundle, KILN_OUTLINES, key, error)
               : status;
}

static struct kiln_extent extent_of(const struct kiln_blob *blob)
{
    return (struct kiln_extent){blob->offset, blob->stored_size, blob->stored_size};
}

/* For the caller to free(). */
static kiln_status read_stored(uint8_t **out, const struct kiln_bundle *bundle,
                               const struct kiln_blob *blob, kiln_error **error)
{
    *out = NULL;
    if (blob->size > KILN_MAX_BLOB_BYTES || blob->stored_size > blob->size ||
        blob->size / KILN_MOST_INFLATION > blob->stored_size)
        return KILN_DAMAGED(bundle, "an item has impossible sizes", blob->offset, error);
    return kiln_storage_read_checked(out, bundle, extent_of(blob), blob->checksum, error);
}

kiln_status kiln_format_1_extent(struct kiln_extent *out, const struct kiln_bundle *bundle,
                                 const struct kiln_blob *blob, kiln_error **error)
{
    *out = extent_of(blob);
    uint8_t *stored;
    const kiln_status status = read_stored(&stored, bundle, blob, error);
    free(stored);
    return status;
}

/* A blob is one zlib stream, unless its two sizes are equal. */
static kiln_status read_blob(struct kiln_bytes *out, const struct kiln_bundle *bundle,
                             const struct kiln_blob *blob, struct kiln_arena *arena,
                             kiln_error **error)
{
    uint8_t *stored;
    const kiln_status status = read_stored(&stored, bundle, blob, error);
    if (status != KILN_OK)
        return status;
    uint8_t *plain = kiln_arena_array(arena, (size_t)blob->size + 1, 1);
    uLongf size = blob->size;
    int result = plain ? Z_OK : Z_MEM_ERROR;
    if (plain && blob->stored_size == blob->size)
        memcpy(plain, stored, size);
    else if (plain)
        result = uncompress(plain, &size, stored, blob->stored_size);
    free(stored);
    if (result == Z_MEM_ERROR)
        return KILN_FAIL_MEMORY(error);
    if (result != Z_OK || size != blob->size)
        return KILN_DAMAGED(bundle, "an item does not decompress", blob->offset, error);
    *out = (struct kiln_bytes){plain, size};
    return KILN_OK;
}

/* Appends the piece that the outline at `offset` names by `key`. */
static kiln_status add_piece(struct kiln_buffer *text, const struct kiln_bundle *bundle,
                             struct kiln_key key, uint64_t offset, kiln_error **error)
{
    struct kiln_blob blob;
    kiln_status status = find_in(&blob, bundle, KILN_SOURCES, key, error);
    if (status == KILN_ERROR_NOT_FOUND || (status == KILN_OK && blob.size < SMALLEST_PIECE))
        return KILN_DAMAGED(bundle, "a source lacks one of its pieces", offset, error);
    if (status == KILN_OK && text->size + blob.size > KILN_MAX_BLOB_BYTES)
        return KILN_DAMAGED(bundle, "a source has impossibly many pieces", offset, error);
    struct kiln_arena arena = {0};
    struct kiln_bytes piece;
    if (status == KILN_OK)
        status = read_blob(&piece, bundle, &blob, &arena, error);
    if (status == KILN_OK)
        kiln_buffer_add(text, piece.data, piece.size);
    kiln_arena_release(&arena);
    return status;
}

static kiln_status fill_outline(struct kiln_buffer *text, const struct kiln_bundle *bundle,
                                const struct kiln_blob *blob, kiln_error **error)
{
    struct kiln_arena arena = {0};
    struct kiln_bytes outline = {0};
    kiln_status status = read_blob(&outline, bundle, blob, &arena, error);
    for (size_t at = 0; status == KILN_OK && !text->failed && at < outline.size;) {
        const size_t length = strlen((const char *)outline.data + at);
        kiln_buffer_add(text, outline.data + at, length);
        at += length + 1;
        struct kiln_key key;
        if (!kiln_fits(at, sizeof key.bytes, outline.size))
            break;
        memcpy(key.bytes, outline.data + at, sizeof key.bytes);
        at += sizeof key.bytes;
        status = add_piece(text, bundle, key, blob->offset, error);
    }
    kiln_arena_release(&arena);
    return status;
}

static kiln_status read_item(struct kiln_bytes *out, const struct kiln_bundle *bundle,
                             const struct kiln_blob *blob, struct kiln_arena *arena,
                             kiln_error **error)
{
    if (blob->section != KILN_OUTLINES)
        return read_blob(out, bundle, blob, arena, error);
    struct kiln_buffer text = {0};
    kiln_status status = fill_outline(&text, bundle, blob, error);
    if (status == KILN_OK) {
        const char *whole =
            text.failed ? NULL : kiln_arena_text(arena, kiln_buffer_text(&text), text.size);
        *out = (struct kiln_bytes){(const uint8_t *)whole, text.size};
        if (!whole)
            status = KILN_FAIL_MEMORY(error);
        else if (!kiln_key_equal(kiln_key_of_bytes(*out), blob->key))
            status = KILN_DAMAGED(bundle, "a source's pieces do not fit", blob->offset, error);
    }
    kiln_buffer_release(&text);
    return status;
}

const struct kiln_reader kiln_format_1_reader = {describe, row_at, find, read_item};
