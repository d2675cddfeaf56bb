/*
 * How values are stored. A BOOL, U32 or U64 has 8 bytes, a KEY 16, and a RANGE 8 for each of its
 * dimensions. A TEXT has no NUL, in it or after it. A list has one field for each item, in order,
 * and keeps its empty items. Fields are written in the order of their tags, and one that is absent
 * is read as zero or empty.
 */
#include "cache/bundle/fields.h"

enum {
    HEAD = 5,    /* tag and length */
    DEEPEST = 32 /* records in records: some schemas refer to themselves */
};

/* The layout of every list member. Copied with memcpy(), as its real type differs. */
struct list {
    unsigned char *items;
    size_t count;
};

static void put(struct kiln_buffer *out, uint8_t tag, const void *value, size_t size)
{
    out->failed |= size > UINT32_MAX;
    kiln_buffer_add(out, &tag, 1);
    kiln_buffer_add32(out, (uint32_t)size);
    kiln_buffer_add(out, value, size);
}

static void put_numbers(struct kiln_buffer *out, uint8_t tag, const uint64_t *values, size_t count)
{
    uint8_t bytes[3 * 8];
    for (size_t i = 0; i < count; i++)
        kiln_store64(bytes + 8 * i, values[i]);
    if (count)
        put(out, tag, bytes, 8 * count);
}

static void put_record(struct kiln_buffer *out, const struct kiln_field *field, const void *record)
{
    put(out, field->tag, NULL, 0);
    const size_t start = out->size;
    kiln_fields_encode(out, field->schema, record);
    if (!out->failed)
        kiln_store32(out->data + start - 4, (uint32_t)(out->size - start));
}

static void encode_member(struct kiln_buffer *out, const struct kiln_field *field,
                          const void *member)
{
    uint64_t number = 0;
    switch ((enum kiln_field_type)field->type) {
    case KILN_FIELD_BOOL:
        number = *(const bool *)member;
        break;
    case KILN_FIELD_U32:
        number = *(const uint32_t *)member;
        break;
    case KILN_FIELD_U64:
        number = *(const uint64_t *)member;
        break;
    case KILN_FIELD_KEY:
        if (!kiln_key_equal(*(const struct kiln_key *)member, (struct kiln_key){{0}}))
            put(out, field->tag, member, sizeof(struct kiln_key));
        break;
    case KILN_FIELD_RANGE: {
        const struct kiln_range *range = member;
        put_numbers(out, field->tag, range->values, range->dimensions);
        break;
    }
    case KILN_FIELD_BYTES: {
        const struct kiln_bytes *bytes = member;
        if (bytes->size)
            put(out, field->tag, bytes->data, bytes->size);
        break;
    }
    case KILN_FIELD_TEXT: {
        const char *text = *(const char *const *)member;
        if (text && *text)
            put(out, field->tag, text, strlen(text));
        break;
    }
    case KILN_FIELD_TEXTS:
        KILN_EACH (const char *, text, *(const struct kiln_texts *)member)
            put(out, field->tag, *text, strlen(*text));
        break;
    case KILN_FIELD_RECORD:
        put_record(out, field, member);
        break;
    case KILN_FIELD_RECORDS: {
        struct list list;
        memcpy(&list, member, sizeof list);
        for (size_t i = 0; i < list.count; i++)
            put_record(out, field, list.items + i * field->schema->size);
        break;
    }
    case KILN_FIELD_END:
        break;
    }
    put_numbers(out, field->tag, &number, number != 0);
}

void kiln_fields_encode(struct kiln_buffer *out, const struct kiln_schema *schema,
                        const void *record)
{
    for (const struct kiln_field *field = schema->fields; field->type; field++)
        encode_member(out, field, (const unsigned char *)record + field->offset);
}

static kiln_status decode(void *record, const struct kiln_schema *schema, struct kiln_bytes bytes,
                          unsigned depth, struct kiln_arena *arena);

static kiln_status decode_text(const char **out, struct kiln_bytes value, struct kiln_arena *arena)
{
    if (memchr(value.data, 0, value.size))
        return KILN_ERROR_FORMAT;
    *out = kiln_arena_text(arena, (const char *)value.data, value.size);
    return *out ? KILN_OK : KILN_ERROR_MEMORY;
}

static kiln_status decode_item(void *member, const struct kiln_field *field,
                               struct kiln_bytes value, unsigned depth, struct kiln_arena *arena)
{
    const size_t size = field->schema ? field->schema->size : sizeof(const char *);
    struct list list;
    memcpy(&list, member, sizeof list);
    list.items = kiln_arena_grow(arena, list.items, list.count, size);
    if (!list.items)
        return KILN_ERROR_MEMORY;
    void *item = list.items + list.count++ * size;
    memcpy(member, &list, sizeof list);
    return field->schema ? decode(item, field->schema, value, depth + 1, arena)
                         : decode_text(item, value, arena);
}

static kiln_status decode_member(void *member, const struct kiln_field *field,
                                 struct kiln_bytes value, unsigned depth, struct kiln_arena *arena)
{
    const uint64_t number = value.size == 8 ? kiln_load64(value.data) : 0;
    bool valid = value.size == 8;
    switch ((enum kiln_field_type)field->type) {
    case KILN_FIELD_BOOL:
        *(bool *)member = number != 0;
        break;
    case KILN_FIELD_U32:
        *(uint32_t *)member = (uint32_t)number;
        valid &= number <= UINT32_MAX;
        break;
    case KILN_FIELD_U64:
        *(uint64_t *)member = number;
        break;
    case KILN_FIELD_KEY:
        valid = value.size == sizeof(struct kiln_key);
        if (valid)
            memcpy(member, value.data, value.size);
        break;
    case KILN_FIELD_RANGE: {
        struct kiln_range *range = member;
        valid = value.size % 8 == 0 && value.size <= sizeof range->values;
        *range = (struct kiln_range){.dimensions = valid ? (uint32_t)value.size / 8 : 0};
        for (size_t i = 0; i < range->dimensions; i++)
            range->values[i] = kiln_load64(value.data + 8 * i);
        break;
    }
    case KILN_FIELD_BYTES:
        *(struct kiln_bytes *)member = value;
        return KILN_OK;
    case KILN_FIELD_TEXT:
        return decode_text(member, value, arena);
    case KILN_FIELD_RECORD:
        return decode(member, field->schema, value, depth + 1, arena);
    case KILN_FIELD_TEXTS:
    case KILN_FIELD_RECORDS:
        return decode_item(member, field, value, depth, arena);
    case KILN_FIELD_END: /* an unknown tag */
        return KILN_OK;
    }
    return valid ? KILN_OK : KILN_ERROR_FORMAT;
}

static void clear(unsigned char *record, const struct kiln_schema *schema)
{
    memset(record, 0, schema->size);
    for (const struct kiln_field *field = schema->fields; field->type; field++) {
        void *member = record + field->offset;
        if (field->type == KILN_FIELD_TEXT)
            *(const char **)member = "";
        else if (field->type == KILN_FIELD_RECORD)
            clear(member, field->schema);
    }
}

static kiln_status decode(void *record, const struct kiln_schema *schema, struct kiln_bytes bytes,
                          unsigned depth, struct kiln_arena *arena)
{
    clear(record, schema);
    if (depth > DEEPEST)
        return KILN_ERROR_FORMAT;
    while (bytes.size) {
        if (bytes.size < HEAD || kiln_load32(bytes.data + 1) > bytes.size - HEAD)
            return KILN_ERROR_FORMAT;
        const struct kiln_bytes value = {bytes.data + HEAD, kiln_load32(bytes.data + 1)};
        const struct kiln_field *field = schema->fields;
        while (field->type && field->tag != bytes.data[0])
            field++;
        const kiln_status status =
            decode_member((unsigned char *)record + field->offset, field, value, depth, arena);
        if (status != KILN_OK)
            return status;
        bytes = (struct kiln_bytes){value.data + value.size, bytes.size - HEAD - value.size};
    }
    return KILN_OK;
}

kiln_status kiln_fields_decode(void *record, const struct kiln_schema *schema,
                               struct kiln_bytes bytes, struct kiln_arena *arena)
{
    return decode(record, schema, bytes, 0, arena);
}

bool kiln_fields_key(struct kiln_key *out, const struct kiln_schema *schema, const void *record)
{
    struct kiln_buffer fields = {0};
    kiln_fields_encode(&fields, schema, record);
    *out = kiln_key_of_bytes(kiln_buffer_bytes(&fields));
    const bool failed = fields.failed;
    kiln_buffer_release(&fields);
    return !failed;
}

bool kiln_range_equal(const struct kiln_range *a, const struct kiln_range *b)
{
    return a->dimensions == b->dimensions &&
           !memcmp(a->values, b->values, a->dimensions * sizeof a->values[0]);
}
