#include "cache/bundle/writer.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/limits.h"
#include "cache/map.h"
#include "cache/output.h"
#include "cache/system.h"

#include <stdlib.h>
#include <zlib.h>

enum {
    SMALLEST_COMPRESSED = 256, /* below this, inflating costs more than the bytes save */
    FLUSH_BYTES = 1 << 18
};

/* One distinct blob. `blob.offset` is its place in the bundle, and 0 until that is known. */
struct stored {
    struct kiln_blob blob;
    uint64_t spool_offset;
};

struct row {
    enum kiln_section section;
    struct kiln_key key;
    struct stored *stored;
};

struct kiln_writer {
    struct kiln_arena arena;
    const char *path;
    unsigned level;
    mode_t mode;
    int spool;
    uint64_t spool_size;
    struct kiln_map by_contents; /* of struct stored */
    struct kiln_map by_row;
    struct row *rows;
    size_t row_count;
};

kiln_status kiln_writer_create(struct kiln_writer **out, const char *path, unsigned level,
                               mode_t mode, kiln_error **error)
{
    *out = NULL;
    struct kiln_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return KILN_FAIL_MEMORY(error);
    struct kiln_output spool;
    kiln_status status = kiln_output_open(&spool, path, 0600, error);
    *writer = (struct kiln_writer){.level = level, .mode = mode, .spool = spool.fd};
    spool.fd = -1;
    kiln_output_close(&spool);

    writer->path = kiln_arena_text(&writer->arena, path, strlen(path));
    if (status == KILN_OK && !writer->path)
        status = KILN_FAIL_MEMORY(error);
    if (status == KILN_OK)
        *out = writer;
    else
        kiln_writer_free(writer);
    return status;
}

void kiln_writer_free(struct kiln_writer *writer)
{
    if (!writer)
        return;
    if (writer->spool >= 0)
        kiln_system_close(writer->spool);
    kiln_map_release(&writer->by_contents);
    kiln_map_release(&writer->by_row);
    kiln_arena_release(&writer->arena);
    free(writer);
}

static struct kiln_key qualified(struct kiln_key key, uint32_t number)
{
    struct kiln_key other = {{0}};
    kiln_store32(other.bytes, number);
    return kiln_key_of_pair(KILN_KEY_LOCAL, key, other);
}

bool kiln_writer_has(const struct kiln_writer *writer, enum kiln_section section,
                     struct kiln_key key)
{
    return kiln_map_get(&writer->by_row, qualified(key, section)) != NULL;
}

static kiln_status add_stored(struct kiln_writer *writer, enum kiln_section section,
                              struct kiln_key key, struct kiln_bytes bytes, uint32_t size,
                              kiln_error **error)
{
    const struct kiln_key contents = qualified(kiln_key_of_bytes(bytes), size);
    struct stored *stored = kiln_map_get(&writer->by_contents, contents);
    if (!stored) {
        stored = kiln_arena_array(&writer->arena, 1, sizeof *stored);
        if (!stored || !kiln_map_put(&writer->by_contents, contents, stored))
            return KILN_FAIL_MEMORY(error);
        stored->blob = (struct kiln_blob){
            .stored_size = (uint32_t)bytes.size, .size = size, .checksum = kiln_checksum(bytes, 0)};
        stored->spool_offset = writer->spool_size;
        if (!kiln_file_write(writer->spool, bytes.data, bytes.size))
            return KILN_FAIL_ERRNO(error, "write", writer->path);
        writer->spool_size += bytes.size;
    }
    struct row *rows =
        kiln_arena_grow(&writer->arena, writer->rows, writer->row_count, sizeof *rows);
    if (!rows || !kiln_map_put(&writer->by_row, qualified(key, section), stored))
        return KILN_FAIL_MEMORY(error);
    writer->rows = rows;
    rows[writer->row_count++] = (struct row){section, key, stored};
    return KILN_OK;
}

/* `urgent` is for what start-up reads, where inflating would be most of the cost. */
static kiln_status add_blob(struct kiln_writer *writer, enum kiln_section section,
                            struct kiln_key key, struct kiln_bytes bytes, bool urgent,
                            kiln_error **error)
{
    if (kiln_writer_has(writer, section, key))
        return KILN_OK;
    if (bytes.size > KILN_MAX_BLOB_BYTES)
        return KILN_FAIL(error, KILN_ERROR_LIMIT, "an item of %s is past the limit of %d MiB",
                         writer->path, KILN_MAX_BLOB_BYTES >> 20);
    const uint32_t size = (uint32_t)bytes.size;
    if (!writer->level || size < SMALLEST_COMPRESSED ||
        (urgent && writer->level < Z_BEST_COMPRESSION))
        return add_stored(writer, section, key, bytes, size, error);

    /* With less room than the input takes, zlib itself reports a blob that does not shrink. */
    uLongf packed_size = size - 1;
    uint8_t *packed = calloc(1, packed_size);
    const int result = packed
                           ? compress2(packed, &packed_size, bytes.data, size, (int)writer->level)
                           : Z_MEM_ERROR;
    if (result == Z_OK)
        bytes = (struct kiln_bytes){packed, packed_size};
    const kiln_status status = result == Z_MEM_ERROR
                                   ? KILN_FAIL_MEMORY(error)
                                   : add_stored(writer, section, key, bytes, size, error);
    free(packed);
    return status;
}

kiln_status kiln_writer_add(struct kiln_writer *writer, enum kiln_section section,
                            struct kiln_key key, struct kiln_bytes bytes, kiln_error **error)
{
    return add_blob(writer, section, key, bytes, section == KILN_PROGRAMS, error);
}

kiln_status kiln_writer_copy(struct kiln_writer *writer, enum kiln_section section,
                             const struct kiln_bundle *bundle, const struct kiln_blob *blob,
                             kiln_error **error)
{
    if (kiln_writer_has(writer, section, blob->key))
        return KILN_OK;
    struct kiln_arena arena = {0};
    struct kiln_bytes bytes;
    const bool as_stored = bundle->level == writer->level;
    kiln_status status = as_stored ? kiln_bundle_read_stored(&bytes, bundle, blob, &arena, error)
                                   : kiln_bundle_read(&bytes, bundle, blob, &arena, error);
    struct kiln_blob spare;
    if (status == KILN_OK && as_stored)
        status = add_stored(writer, section, blob->key, bytes, blob->size, error);
    else if (status == KILN_OK && section == KILN_BINARIES &&
             kiln_bundle_find(&spare, bundle, KILN_SPARES, blob->key, NULL) == KILN_OK)
        status = add_blob(writer, section, blob->key, bytes, true, error);
    else if (status == KILN_OK)
        status = kiln_writer_add(writer, section, blob->key, bytes, error);
    kiln_arena_release(&arena);
    return status;
}

static kiln_status add_record(struct kiln_writer *writer, enum kiln_section section,
                              struct kiln_key key, const struct kiln_schema *schema,
                              const void *record, kiln_error **error)
{
    struct kiln_buffer fields = {0};
    kiln_fields_encode(&fields, schema, record);
    const struct kiln_bytes bytes = kiln_buffer_bytes(&fields);
    kiln_status status;
    if (fields.failed)
        status = KILN_FAIL_MEMORY(error);
    else if (fields.size > KILN_MAX_RECORD_BYTES)
        status = KILN_FAIL(error, KILN_ERROR_LIMIT, "a record of %s is past the limit of %d MiB",
                           writer->path, KILN_MAX_RECORD_BYTES >> 20);
    else
        status = kiln_writer_add(writer, section, key, bytes, error);
    kiln_buffer_release(&fields);
    return status;
}

kiln_status kiln_writer_add_target(struct kiln_writer *writer, const struct kiln_target *target,
                                   kiln_error **error)
{
    struct kiln_key key;
    return kiln_target_key(&key, target)
               ? add_record(writer, KILN_TARGETS, key, &kiln_target_schema, target, error)
               : KILN_FAIL_MEMORY(error);
}

kiln_status kiln_writer_add_kernel_name(struct kiln_writer *writer,
                                        const struct kiln_kernel_name *kernel, kiln_error **error)
{
    const struct kiln_key key = kiln_key_of_text(kernel->name);
    return add_record(writer, KILN_KERNELS, key, &kiln_kernel_name_schema, kernel, error);
}

kiln_status kiln_writer_add_program(struct kiln_writer *writer, const struct kiln_program *program,
                                    kiln_error **error)
{
    const struct kiln_key key = kiln_key_of_text(program->name);
    const kiln_status status =
        add_record(writer, KILN_PROGRAMS, key, &kiln_program_schema, program, error);
    if (status != KILN_OK || (kiln_program_is_plain(program) && !program->candidates.count))
        return status;
    return kiln_writer_add(writer, KILN_FORMS, kiln_key_of_text(""), kiln_text_bytes(""), error);
}

kiln_status kiln_writer_add_variant(struct kiln_writer *writer, const struct kiln_variant *variant,
                                    kiln_error **error)
{
    const struct kiln_key key = kiln_declared_key(variant->program, variant->key);
    return add_record(writer, KILN_VARIANTS, key, &kiln_variant_schema, variant, error);
}

kiln_status kiln_writer_add_tuning(struct kiln_writer *writer, const struct kiln_tuning *tuning,
                                   kiln_error **error)
{
    struct kiln_key key;
    if (!kiln_tuning_key(&key, tuning))
        return KILN_FAIL_MEMORY(error);
    return add_record(writer, KILN_TUNINGS, key, &kiln_tuning_schema, tuning, error);
}

kiln_status kiln_writer_add_source(struct kiln_writer *writer, const char *text, kiln_error **error)
{
    return kiln_writer_add(writer, KILN_SOURCES, kiln_key_of_text(text), kiln_text_bytes(text),
                           error);
}

kiln_status kiln_writer_add_entry(struct kiln_writer *writer, const struct kiln_entry *entry,
                                  struct kiln_bytes binary, struct kiln_bytes spare,
                                  kiln_error **error)
{
    const struct kiln_key key = kiln_entry_key(entry->variant, entry->target);
    kiln_status status = add_record(writer, KILN_ENTRIES, key, &kiln_entry_schema, entry, error);
    if (status == KILN_OK && binary.size)
        status = add_blob(writer, KILN_BINARIES, key, binary, spare.size > 0, error);
    if (status == KILN_OK && spare.size)
        status = kiln_writer_add(writer, KILN_SPARES, key, spare, error);
    return status;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->section == b->section)
        return kiln_key_compare(&a->key, &b->key);
    const unsigned rank_a = kiln_section_rank(a->section), rank_b = kiln_section_rank(b->section);
    return (rank_a != rank_b ? rank_a < rank_b : a->section < b->section) ? -1 : 1;
}

/* Where everything goes: the header, then every index, then the blobs as the rows first use them.
 */
struct layout {
    struct kiln_index indexes[KILN_MAX_SECTIONS];
    uint32_t index_count;
    uint64_t rows_offset;
    uint64_t size;
    uint64_t id;
};

static void encode_row(uint8_t bytes[KILN_ROW_BYTES], const struct row *row, uint64_t seed)
{
    struct kiln_blob blob = row->stored->blob;
    blob.key = row->key;
    kiln_row_encode(bytes, &blob, seed);
}

static bool lay_out(struct layout *layout, struct kiln_writer *writer)
{
    if (writer->row_count)
        qsort(writer->rows, writer->row_count, sizeof *writer->rows, compare_rows);
    for (size_t i = 0; i < writer->row_count; i++) {
        if (!i || writer->rows[i].section != writer->rows[i - 1].section) {
            if (layout->index_count == KILN_MAX_SECTIONS)
                return false;
            layout->indexes[layout->index_count++] =
                (struct kiln_index){writer->rows[i].section, (uint64_t)i * KILN_ROW_BYTES, 0};
        }
        layout->indexes[layout->index_count - 1].count++;
    }
    layout->rows_offset =
        KILN_HEADER_BYTES + layout->index_count * KILN_TABLE_BYTES + KILN_CHECKSUM_BYTES;
    layout->size = layout->rows_offset + (uint64_t)writer->row_count * KILN_ROW_BYTES;
    for (size_t i = 0; i < writer->row_count; i++) {
        struct kiln_blob *blob = &writer->rows[i].stored->blob;
        if (!blob->offset) {
            blob->offset = layout->size;
            layout->size += blob->stored_size;
        }
        uint8_t row[KILN_ROW_BYTES];
        encode_row(row, &writer->rows[i], layout->id + writer->rows[i].section);
        layout->id = kiln_load64(row + KILN_ROW_CHECKSUM);
    }
    return true;
}

static void add_header(struct kiln_buffer *out, const struct layout *layout, unsigned level)
{
    kiln_buffer_add_text(out, KILN_MAGIC);
    kiln_buffer_add32(out, KILN_FORMAT_VERSION);
    kiln_buffer_add32(out, layout->index_count);
    kiln_buffer_add64(out, layout->size);
    kiln_buffer_add64(out, layout->id);
    kiln_buffer_add32(out, level);
    for (uint32_t i = 0; i < layout->index_count; i++) {
        const struct kiln_index *index = &layout->indexes[i];
        const bool required = index->section != KILN_TUNINGS &&
                              index->section != KILN_DRIVER_CODE &&
                              kiln_section_rank(index->section) < KILN_MAX_SECTIONS;
        kiln_buffer_add32(out, index->section);
        kiln_buffer_add32(out, required ? KILN_SECTION_REQUIRED : 0);
        kiln_buffer_add64(out, layout->rows_offset + index->offset);
        kiln_buffer_add64(out, index->count);
    }
    kiln_buffer_add64(out, kiln_checksum(kiln_buffer_bytes(out), 0));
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

static kiln_status write_contents(const struct kiln_writer *writer, const struct layout *layout,
                                  const struct kiln_output *output, kiln_error **error)
{
    struct kiln_buffer pending = {0};
    add_header(&pending, layout, writer->level);
    kiln_status status = KILN_OK;
    uint64_t offset = layout->rows_offset;
    for (size_t i = 0; status == KILN_OK && i < writer->row_count; i++, offset += KILN_ROW_BYTES) {
        uint8_t row[KILN_ROW_BYTES];
        encode_row(row, &writer->rows[i], layout->id + offset);
        kiln_buffer_add(&pending, row, sizeof row);
        status = flush(&pending, output, FLUSH_BYTES, error);
    }
    for (size_t i = 0; status == KILN_OK && i < writer->row_count; i++) {
        const struct stored *stored = writer->rows[i].stored;
        if (stored->blob.offset != offset) /* an earlier row has it */
            continue;
        const size_t size = stored->blob.stored_size;
        uint8_t *room = kiln_buffer_extend(&pending, size);
        status = room && !kiln_file_read_at(writer->spool, room, size, stored->spool_offset)
                     ? KILN_FAIL_ERRNO(error, "write", output->path)
                     : flush(&pending, output, FLUSH_BYTES, error);
        offset += size;
    }
    if (status == KILN_OK)
        status = flush(&pending, output, 0, error);
    kiln_buffer_release(&pending);
    return status;
}

kiln_status kiln_writer_commit(struct kiln_writer *writer, bool durable, kiln_error **error)
{
    struct layout layout = {.index_count = 0};
    if (!lay_out(&layout, writer))
        return KILN_FAIL(error, KILN_ERROR_LIMIT, "%s would have more than %d sections",
                         writer->path, KILN_MAX_SECTIONS);
    struct kiln_output output;
    kiln_status status = kiln_output_open(&output, writer->path, writer->mode, error);
    if (status == KILN_OK)
        status = write_contents(writer, &layout, &output, error);
    if (status == KILN_OK)
        status = kiln_output_commit(&output, durable, error);
    kiln_output_close(&output);
    return status;
}
