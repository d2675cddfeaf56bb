/*
 * Structs as tagged, length-prefixed fields: one byte of tag, four of length, then the value. A
 * schema maps tags to members. Readers skip tags they do not know, and writers leave out members
 * that are zero or empty, so a record can gain fields with no change to old bytes or keys.
 */
#ifndef KILN_CACHE_BUNDLE_FIELDS_H
#define KILN_CACHE_BUNDLE_FIELDS_H

#include "cache/arena.h"
#include "cache/unit/key.h"

#include <kiln/error.h>

/* A size in 1 to 3 dimensions, or in none: absent. Unused values are zero. */
struct kiln_range {
    uint32_t dimensions;
    uint64_t values[3];
};

enum kiln_field_type {
    KILN_FIELD_END,
    KILN_FIELD_BOOL,   /* bool */
    KILN_FIELD_U32,    /* uint32_t, or an enum, whose range the user of the record checks */
    KILN_FIELD_U64,    /* uint64_t */
    KILN_FIELD_KEY,    /* struct kiln_key */
    KILN_FIELD_RANGE,  /* struct kiln_range */
    KILN_FIELD_BYTES,  /* struct kiln_bytes */
    KILN_FIELD_TEXT,   /* const char *; NULL is written as "", and never read back */
    KILN_FIELD_TEXTS,  /* struct kiln_texts; the tag repeats */
    KILN_FIELD_RECORD, /* a struct with a schema of its own */
    KILN_FIELD_RECORDS /* struct { T *items; size_t count; }; the tag repeats */
};

struct kiln_field {
    uint8_t tag;
    uint8_t type;
    uint16_t offset;
    const struct kiln_schema *schema; /* of a RECORD or RECORDS */
};

struct kiln_schema {
    size_t size;
    const struct kiln_field *fields; /* in tag order; ends with KILN_FIELD_END */
};

/* Defines `name`, the schema of `type`, from KILN_FIELD() rows. */
#define KILN_SCHEMA(name, type, ...) \
    const struct kiln_schema name = {sizeof(type), (const struct kiln_field[]){__VA_ARGS__, {0}}}
#define KILN_FIELD(tag, kind, type, member, schema)            \
    {                                                          \
        tag, KILN_FIELD_##kind, offsetof(type, member), schema \
    }

/* Appends the fields of `record`. */
void kiln_fields_encode(struct kiln_buffer *out, const struct kiln_schema *schema,
                        const void *record);

/*
 * Fills `record`, whose BYTES members point into `bytes`, and whose other parts are in `arena`.
 * Returns KILN_ERROR_FORMAT or KILN_ERROR_MEMORY on failure.
 */
kiln_status kiln_fields_decode(void *record, const struct kiln_schema *schema,
                               struct kiln_bytes bytes, struct kiln_arena *arena);

/* The key of a record's fields. Returns false when memory runs out. */
bool kiln_fields_key(struct kiln_key *out, const struct kiln_schema *schema, const void *record);

bool kiln_range_equal(const struct kiln_range *a, const struct kiln_range *b);

#endif
