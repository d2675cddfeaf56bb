#include "cache/bundle/bundle.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/limits.h"
#include "cache/system.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

enum {
    WINDOW_ROWS = 24,     /* read at once while searching */
    MOST_INFLATION = 1032 /* deflate's best ratio */
};

static kiln_status damaged(const struct kiln_bundle *bundle, const char *part, uint64_t offset,
                           kiln_error **error)
{
    return KILN_FAIL(error, KILN_ERROR_FORMAT, "%s is damaged: %s at byte %" PRIu64, bundle->path,
                     part, offset);
}

static bool fits(uint64_t offset, uint64_t size, uint64_t total)
{
    return offset <= total && size <= total - offset;
}

static kiln_status read_range(uint8_t *out, const struct kiln_bundle *bundle, uint64_t offset,
                              size_t size, kiln_error **error)
{
    if (fits(offset, size, bundle->actual_size)) {
        if (bundle->fd < 0) {
            memcpy(out, bundle->memory.data + offset, size);
            return KILN_OK;
        }
        if (kiln_file_read_at(bundle->fd, out, size, offset))
            return KILN_OK;
        if (errno != ENODATA)
            return KILN_FAIL_ERRNO(error, "read", bundle->path);
    }
    return damaged(bundle, "it is cut short, and lacks the data", offset, error);
}

static kiln_status parse_table(struct kiln_bundle *bundle, const uint8_t *table, kiln_error **error)
{
    for (uint32_t i = 0; i < bundle->index_count; i++, table += KILN_TABLE_BYTES) {
        struct kiln_index *index = &bundle->indexes[i];
        index->section = (enum kiln_section)kiln_load32(table);
        index->offset = kiln_load64(table + KILN_TABLE_OFFSET);
        index->count = kiln_load64(table + KILN_TABLE_COUNT);
        if (kiln_load32(table + KILN_TABLE_FLAGS) & KILN_SECTION_REQUIRED &&
            kiln_section_rank(index->section) == KILN_MAX_SECTIONS)
            return KILN_FAIL(error, KILN_ERROR_VERSION,
                             "%s has a required section that this Kiln does not know: upgrade Kiln",
                             bundle->path);
        if (index->count > UINT32_MAX ||
            !fits(index->offset, index->count * KILN_ROW_BYTES, bundle->size))
            return damaged(bundle, "an index lies outside the file", index->offset, error);
    }
    return KILN_OK;
}

static kiln_status read_header(struct kiln_bundle *bundle, kiln_error **error)
{
    uint8_t head[KILN_HEADER_BYTES + KILN_MAX_SECTIONS * KILN_TABLE_BYTES + KILN_CHECKSUM_BYTES];
    const size_t got =
        bundle->actual_size < sizeof head ? (size_t)bundle->actual_size : sizeof head;
    memset(head, 0, KILN_HEADER_BYTES);
    const kiln_status status = got ? read_range(head, bundle, 0, got, error) : KILN_OK;
    if (status != KILN_OK)
        return status;
    if (memcmp(head, KILN_MAGIC, strlen(KILN_MAGIC)))
        return KILN_FAIL(error, KILN_ERROR_FORMAT, "%s is not a Kiln bundle%s", bundle->path,
                         got ? "" : ": it is empty");
    const uint32_t version = kiln_load32(head + KILN_HEADER_VERSION);
    if (version > KILN_FORMAT_VERSION)
        return KILN_FAIL(error, KILN_ERROR_VERSION,
                         "%s has format version %" PRIu32 ", and this Kiln reads %d: upgrade Kiln",
                         bundle->path, version, KILN_FORMAT_VERSION);

    const uint32_t count = kiln_load32(head + KILN_HEADER_SECTIONS);
    const size_t summed = KILN_HEADER_BYTES + (size_t)count * KILN_TABLE_BYTES;
    if (count > KILN_MAX_SECTIONS || summed + KILN_CHECKSUM_BYTES > got ||
        kiln_load64(head + summed) != kiln_checksum((struct kiln_bytes){head, summed}, 0))
        return damaged(bundle, "its header is cut short or fails its checksum", 0, error);
    bundle->index_count = count;
    bundle->size = kiln_load64(head + KILN_HEADER_FILE_SIZE);
    bundle->id = kiln_load64(head + KILN_HEADER_ID);
    bundle->level = kiln_load32(head + KILN_HEADER_LEVEL);
    return parse_table(bundle, head + KILN_HEADER_BYTES, error);
}

static kiln_status open_file(struct kiln_bundle *bundle, kiln_error **error)
{
    bundle->fd = kiln_system_open(bundle->path);
    struct kiln_file_info info;
    if (bundle->fd < 0 || !kiln_system_fstat(&info, bundle->fd))
        return KILN_FAIL_ERRNO(error, "open", bundle->path);
    if (info.type != KILN_FILE_REGULAR)
        return KILN_FAIL(error, KILN_ERROR_IO, "%s is not a Kiln bundle: it is %s", bundle->path,
                         info.type == KILN_FILE_FOLDER ? "a folder" : "not a regular file");
    bundle->actual_size = info.size;
    return KILN_OK;
}

static kiln_status open_either(struct kiln_bundle **out, const char *path,
                               const struct kiln_bytes *memory, kiln_error **error)
{
    *out = NULL;
    const size_t path_size = strlen(path) + 1;
    struct kiln_bundle *bundle = calloc(1, sizeof *bundle + path_size);
    if (!bundle)
        return KILN_FAIL_MEMORY(error);
    memcpy(bundle->path, path, path_size);
    bundle->fd = -1;
    if (memory) {
        bundle->memory = *memory;
        bundle->actual_size = memory->size;
    }
    kiln_status status = memory ? KILN_OK : open_file(bundle, error);
    if (status == KILN_OK)
        status = read_header(bundle, error);
    if (status == KILN_OK)
        *out = bundle;
    else
        kiln_bundle_close(bundle);
    return status;
}

kiln_status kiln_bundle_open(struct kiln_bundle **out, const char *path, kiln_error **error)
{
    return open_either(out, path, NULL, error);
}

kiln_status kiln_bundle_open_memory(struct kiln_bundle **out, struct kiln_bytes bytes,
                                    kiln_error **error)
{
    return open_either(out, "the bundle in memory", &bytes, error);
}

void kiln_bundle_close(struct kiln_bundle *bundle)
{
    if (bundle && bundle->fd >= 0)
        kiln_system_close(bundle->fd);
    free(bundle);
}

static struct kiln_index index_of(const struct kiln_bundle *bundle, enum kiln_section section)
{
    for (uint32_t i = 0; i < bundle->index_count; i++)
        if (bundle->indexes[i].section == section)
            return bundle->indexes[i];
    return (struct kiln_index){section, 0, 0};
}

uint64_t kiln_bundle_count(const struct kiln_bundle *bundle, enum kiln_section section)
{
    /* Rows past the end cannot be read. One is counted, so that a walk meets the damage. */
    const struct kiln_index index = index_of(bundle, section);
    const uint64_t room =
        index.offset < bundle->actual_size ? bundle->actual_size - index.offset : 0;
    return index.count > room / KILN_ROW_BYTES ? room / KILN_ROW_BYTES + 1 : index.count;
}

kiln_status kiln_bundle_row(struct kiln_blob *out, const struct kiln_bundle *bundle,
                            enum kiln_section section, uint64_t position, kiln_error **error)
{
    const uint64_t offset = index_of(bundle, section).offset + position * KILN_ROW_BYTES;
    uint8_t row[KILN_ROW_BYTES];
    const kiln_status status = read_range(row, bundle, offset, sizeof row, error);
    if (status == KILN_OK && !kiln_row_decode(out, row, bundle->id + offset))
        return damaged(bundle, "an index row fails its checksum", offset, error);
    return status;
}

/* The rows from `low` up to `high` may hold the key, and their keys lie between the two bounds. */
struct search {
    uint64_t low, high;
    uint64_t low_key, high_key; /* their leading bits */
};

static uint32_t leading_bits(const struct kiln_key *key)
{
    return __builtin_bswap32(kiln_load32(key->bytes));
}

/* Keys are hashes, so a key's value gives its position closely: about three reads for any count. */
static uint64_t window_start(const struct search *search, const struct kiln_key *key)
{
    const uint64_t span = search->high - search->low;
    const uint64_t guess =
        (leading_bits(key) - search->low_key) * span / (search->high_key - search->low_key + 1);
    if (span <= WINDOW_ROWS || guess <= WINDOW_ROWS / 2)
        return search->low;
    return guess + WINDOW_ROWS / 2 < span ? search->low + guess - WINDOW_ROWS / 2
                                          : search->high - WINDOW_ROWS;
}

/* Narrows the search by the sound rows of one window. Damaged rows misdirect nothing. */
static kiln_status search_window(struct kiln_blob *out, struct search *search,
                                 const struct kiln_bundle *bundle, uint64_t index_offset,
                                 uint64_t start, const struct kiln_key *key, kiln_error **error)
{
    uint8_t rows[WINDOW_ROWS * KILN_ROW_BYTES];
    const size_t count =
        search->high - start < WINDOW_ROWS ? (size_t)(search->high - start) : WINDOW_ROWS;
    const uint64_t offset = index_offset + start * KILN_ROW_BYTES;
    const kiln_status status = read_range(rows, bundle, offset, count * KILN_ROW_BYTES, error);
    if (status != KILN_OK)
        return status;
    for (size_t i = 0; i < count && start + i < search->high; i++) {
        const size_t at = i * KILN_ROW_BYTES;
        if (!kiln_row_decode(out, rows + at, bundle->id + offset + at))
            continue;
        const int order = kiln_key_compare(&out->key, key);
        if (order == 0)
            return KILN_OK;
        if (order < 0) {
            search->low = start + i + 1;
            search->low_key = leading_bits(&out->key);
        } else {
            search->high = start + i;
            search->high_key = leading_bits(&out->key);
        }
    }
    return KILN_ERROR_NOT_FOUND;
}

kiln_status kiln_bundle_find(struct kiln_blob *out, const struct kiln_bundle *bundle,
                             enum kiln_section section, struct kiln_key key, kiln_error **error)
{
    const struct kiln_index index = index_of(bundle, section);
    struct search search = {0, index.count, 0, UINT32_MAX};
    for (uint64_t span = UINT64_MAX; search.low < search.high && search.high - search.low < span;) {
        span = search.high - search.low;
        const kiln_status status = search_window(out, &search, bundle, index.offset,
                                                 window_start(&search, &key), &key, error);
        if (status != KILN_ERROR_NOT_FOUND)
            return status;
    }
    /* A window of damaged rows stopped the guessing: walk what is left. */
    for (uint64_t start = search.low; start < search.high; start += WINDOW_ROWS) {
        const kiln_status status =
            search_window(out, &search, bundle, index.offset, start, &key, error);
        if (status != KILN_ERROR_NOT_FOUND)
            return status;
    }
    if (search.low < search.high)
        return damaged(bundle, "an index row fails its checksum",
                       index.offset + search.low * KILN_ROW_BYTES, error);
    return KILN_ERROR_NOT_FOUND;
}

kiln_status kiln_bundle_read_stored(struct kiln_bytes *out, const struct kiln_bundle *bundle,
                                    const struct kiln_blob *blob, struct kiln_arena *arena,
                                    kiln_error **error)
{
    if (blob->size > KILN_MAX_BLOB_BYTES)
        return KILN_FAIL(error, KILN_ERROR_LIMIT, "%s holds an item past the limit of %d MiB",
                         bundle->path, KILN_MAX_BLOB_BYTES >> 20);
    if (blob->stored_size > blob->size || blob->size / MOST_INFLATION > blob->stored_size)
        return damaged(bundle, "an item has impossible sizes", blob->offset, error);
    if (!fits(blob->offset, blob->stored_size, bundle->actual_size))
        return damaged(bundle, "it is cut short, and lacks the data", blob->offset, error);

    uint8_t *stored = kiln_arena_array(arena, (size_t)blob->stored_size + 1, 1);
    if (!stored)
        return KILN_FAIL_MEMORY(error);
    *out = (struct kiln_bytes){stored, blob->stored_size};
    const kiln_status status = read_range(stored, bundle, blob->offset, out->size, error);
    if (status == KILN_OK && kiln_checksum(*out, 0) != blob->checksum)
        return damaged(bundle, "an item fails its checksum", blob->offset, error);
    return status;
}

kiln_status kiln_bundle_read(struct kiln_bytes *out, const struct kiln_bundle *bundle,
                             const struct kiln_blob *blob, struct kiln_arena *arena,
                             kiln_error **error)
{
    const kiln_status status = kiln_bundle_read_stored(out, bundle, blob, arena, error);
    if (status != KILN_OK || blob->stored_size == blob->size)
        return status;
    uint8_t *plain = kiln_arena_array(arena, (size_t)blob->size + 1, 1);
    uLongf size = blob->size;
    const int result = plain ? uncompress(plain, &size, out->data, out->size) : Z_MEM_ERROR;
    if (result == Z_MEM_ERROR)
        return KILN_FAIL_MEMORY(error);
    if (result != Z_OK || size != blob->size)
        return damaged(bundle, "an item does not decompress", blob->offset, error);
    *out = (struct kiln_bytes){plain, size};
    return KILN_OK;
}

/* Appends the piece that the outline at `offset` names by `key`. */
static kiln_status add_piece(struct kiln_buffer *text, const struct kiln_bundle *bundle,
                             struct kiln_key key, uint64_t offset, kiln_error **error)
{
    struct kiln_blob blob;
    kiln_status status = kiln_bundle_find(&blob, bundle, KILN_SOURCES, key, error);
    if (status == KILN_ERROR_NOT_FOUND || (status == KILN_OK && blob.size < KILN_SMALLEST_PIECE))
        return damaged(bundle, "a source lacks one of its pieces", offset, error);
    if (status == KILN_OK && text->size + blob.size > KILN_MAX_BLOB_BYTES)
        return damaged(bundle, "a source has impossibly many pieces", offset, error);
    struct kiln_arena arena = {0};
    struct kiln_bytes piece;
    if (status == KILN_OK)
        status = kiln_bundle_read(&piece, bundle, &blob, &arena, error);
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
    kiln_status status = kiln_bundle_read(&outline, bundle, blob, &arena, error);
    for (size_t at = 0; status == KILN_OK && !text->failed && at < outline.size;) {
        const size_t length = strlen((const char *)outline.data + at);
        kiln_buffer_add(text, outline.data + at, length);
        at += length + 1;
        struct kiln_key key;
        if (!fits(at, sizeof key.bytes, outline.size))
            break;
        memcpy(key.bytes, outline.data + at, sizeof key.bytes);
        at += sizeof key.bytes;
        status = add_piece(text, bundle, key, blob->offset, error);
    }
    kiln_arena_release(&arena);
    return status;
}

static kiln_status read_outlined(struct kiln_bytes *out, const struct kiln_bundle *bundle,
                                 const struct kiln_blob *blob, struct kiln_arena *arena,
                                 kiln_error **error)
{
    struct kiln_buffer text = {0};
    kiln_status status = fill_outline(&text, bundle, blob, error);
    if (status == KILN_OK) {
        const char *whole =
            text.failed ? NULL : kiln_arena_text(arena, kiln_buffer_text(&text), text.size);
        *out = (struct kiln_bytes){(const uint8_t *)whole, text.size};
        if (!whole)
            status = KILN_FAIL_MEMORY(error);
        else if (!kiln_key_equal(kiln_key_of_bytes(*out), blob->key))
            status = damaged(bundle, "a source's pieces do not fit", blob->offset, error);
    }
    kiln_buffer_release(&text);
    return status;
}

kiln_status kiln_bundle_get(struct kiln_bytes *out, const struct kiln_bundle *bundle,
                            enum kiln_section section, struct kiln_key key,
                            struct kiln_arena *arena, kiln_error **error)
{
    struct kiln_blob blob;
    /* Damage in either index must not hide a source that the other has. */
    if (section == KILN_SOURCES && !kiln_bundle_find(&blob, bundle, KILN_OUTLINES, key, NULL))
        return read_outlined(out, bundle, &blob, arena, error);
    kiln_status status = kiln_bundle_find(&blob, bundle, section, key, error);
    if (status == KILN_OK)
        return kiln_bundle_read(out, bundle, &blob, arena, error);
    if (status != KILN_ERROR_NOT_FOUND || section != KILN_SOURCES)
        return status;
    status = kiln_bundle_find(&blob, bundle, KILN_OUTLINES, key, error);
    return status == KILN_OK ? read_outlined(out, bundle, &blob, arena, error) : status;
}

kiln_status kiln_bundle_record(void *record, const struct kiln_schema *schema,
                               const struct kiln_bundle *bundle, enum kiln_section section,
                               const struct kiln_key *key, uint64_t position,
                               struct kiln_arena *arena, kiln_error **error)
{
    struct kiln_blob blob;
    struct kiln_bytes bytes;
    kiln_status status = key ? kiln_bundle_find(&blob, bundle, section, *key, error)
                             : kiln_bundle_row(&blob, bundle, section, position, error);
    if (status == KILN_OK && blob.size > KILN_MAX_RECORD_BYTES)
        return KILN_FAIL(error, KILN_ERROR_LIMIT, "%s holds a record past the limit of %d MiB",
                         bundle->path, KILN_MAX_RECORD_BYTES >> 20);
    if (status == KILN_OK)
        status = kiln_bundle_read(&bytes, bundle, &blob, arena, error);
    if (status != KILN_OK)
        return status;
    status = kiln_fields_decode(record, schema, bytes, arena);
    if (status == KILN_ERROR_FORMAT)
        return damaged(bundle, "a record is malformed", blob.offset, error);
    return status == KILN_OK ? KILN_OK : KILN_FAIL_MEMORY(error);
}
