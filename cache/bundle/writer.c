#include "cache/bundle/writer.h"

#include "cache/bundle/layout.h"
#include "cache/fail.h"
#include "cache/limits.h"
#include "cache/output.h"
#include "cache/system.h"

#include <stdlib.h>

#ifndef KILN_CORE_ONLY
#include "cache/bundle/packer.h"
#define PACK_DRAFT kiln_draft_pack
#else
#include "cache/bundle/single.h"
#define PACK_DRAFT kiln_draft_pack_singly
#endif

struct kiln_writer {
    struct kiln_draft draft;
    unsigned mode;
    const char *origin;          /* of the items that are added now, or NULL */
    struct kiln_map by_contents; /* of struct kiln_draft_item */
    struct kiln_map rows;        /* a set, by section and key */
};

kiln_status kiln_writer_create(struct kiln_writer **out, const char *path, unsigned level,
                               unsigned mode, kiln_error **error)
{
    *out = NULL;
    struct kiln_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return KILN_FAIL_MEMORY(error);
    struct kiln_output spool;
    kiln_status status = kiln_output_open(&spool, path, 0600, error);
    *writer = (struct kiln_writer){.draft = {.level = level, .spool = spool.fd}, .mode = mode};
    spool.fd = -1;
    kiln_output_close(&spool);

    writer->draft.path = kiln_arena_text(&writer->draft.arena, path, strlen(path));
    if (status == KILN_OK && !writer->draft.path)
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
    if (writer->draft.spool >= 0)
        kiln_system_close(writer->draft.spool);
    kiln_buffer_release(&writer->draft.unwritten);
    kiln_map_release(&writer->by_contents);
    kiln_map_release(&writer->rows);
    kiln_arena_release(&writer->draft.arena);
    free(writer);
}

void kiln_writer_set_origin(struct kiln_writer *writer, const char *path)
{
    writer->origin = path;
}

#ifndef KILN_CORE_ONLY
void kiln_writer_set_path(struct kiln_writer *writer, const char *path)
{
    writer->draft.path = path;
}
#endif

static struct kiln_key row_key(enum kiln_section section, struct kiln_key key)
{
    struct kiln_key tag = {{0}};
    kiln_store32(tag.bytes, section);
    return kiln_key_of_pair(KILN_KEY_LOCAL, key, tag);
}

bool kiln_writer_has(const struct kiln_writer *writer, enum kiln_section section,
                     struct kiln_key key)
{
    return kiln_map_get(&writer->rows, row_key(section, key)) != NULL;
}

/* Equal contents are one item. */
static kiln_status take_item(struct kiln_draft_item **out, struct kiln_writer *writer,
                             struct kiln_bytes bytes, kiln_error **error)
{
    const struct kiln_key contents = kiln_key_of_bytes(bytes);
    if ((*out = kiln_map_get(&writer->by_contents, contents)))
        return KILN_OK;
    *out = kiln_arena_array(&writer->draft.arena, 1, sizeof **out);
    if (!*out || !kiln_map_put(&writer->by_contents, contents, *out))
        return KILN_FAIL_MEMORY(error);
    (*out)->origin = writer->origin ? writer->origin : writer->draft.path;
    return kiln_draft_put(&(*out)->spooled, &writer->draft, bytes, error);
}

kiln_status kiln_writer_add(struct kiln_writer *writer, enum kiln_section section,
                            struct kiln_key key, struct kiln_bytes bytes, kiln_error **error)
{
    struct kiln_draft *draft = &writer->draft;
    if (kiln_writer_has(writer, section, key))
        return KILN_OK;
    if (bytes.size > KILN_MAX_BLOB_BYTES)
        return KILN_FAIL(error, KILN_ERROR_LIMIT, "an item of %s is past the limit of %d MiB",
                         draft->path, KILN_MAX_BLOB_BYTES >> 20);
    struct kiln_draft_item *item;
    const kiln_status status = take_item(&item, writer, bytes, error);
    if (status != KILN_OK)
        return status;
    struct kiln_draft_row *rows =
        kiln_arena_grow(&draft->arena, draft->rows.items, draft->rows.count, sizeof *rows);
    if (!rows || !kiln_map_put(&writer->rows, row_key(section, key), item))
        return KILN_FAIL_MEMORY(error);
    draft->rows.items = rows;
    rows[draft->rows.count++] = (struct kiln_draft_row){section, key, item, NULL};
    return KILN_OK;
}

kiln_status kiln_writer_copy(struct kiln_writer *writer, enum kiln_section section,
                             const struct kiln_bundle *bundle, const struct kiln_blob *blob,
                             kiln_error **error)
{
    if (kiln_writer_has(writer, section, blob->key))
        return KILN_OK;
    struct kiln_arena arena = {0};
    struct kiln_bytes bytes;
    kiln_status status = kiln_bundle_read(&bytes, bundle, blob, &arena, error);
    if (status == KILN_OK)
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
                           writer->draft.path, KILN_MAX_RECORD_BYTES >> 20);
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
    return add_record(writer, KILN_PROGRAMS, key, &kiln_program_schema, program, error);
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
        status = kiln_writer_add(writer, KILN_BINARIES, key, binary, error);
    if (status == KILN_OK && spare.size)
        status = kiln_writer_add(writer, KILN_SPARES, key, spare, error);
    if (status == KILN_OK && entry->driver_code.size)
        status = kiln_writer_add(writer, KILN_DRIVER_CODE, key, entry->driver_code, error);
    return status;
}

kiln_status kiln_writer_commit(struct kiln_writer *writer, bool durable, kiln_error **error)
{
    struct kiln_draft *draft = &writer->draft;
    kiln_map_release(&writer->by_contents);
    kiln_map_release(&writer->rows);
    kiln_status status = PACK_DRAFT(draft, error);
    if (status != KILN_OK)
        return status;
    struct kiln_output output;
    status = kiln_output_open(&output, draft->path, writer->mode, error);
    if (status == KILN_OK)
        status = kiln_draft_write(draft, &output, error);
    if (status == KILN_OK)
        status = kiln_output_commit(&output, durable, error);
    kiln_output_close(&output);
    return status;
}
