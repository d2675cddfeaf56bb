/* OpenCL C's scalar types, as launches name them. */
#ifndef KILN_COMPILER_LAUNCH_TYPES_H
#define KILN_COMPILER_LAUNCH_TYPES_H

#include "compiler/print.h"

enum scalar_kind {
    SCALAR_SIGNED,
    SCALAR_UNSIGNED,
    SCALAR_FLOAT
};

struct scalar_type {
    const char *name;
    enum scalar_kind kind;
    unsigned size;
};

/* NULL for an unknown name. */
const struct scalar_type *scalar_type_named(const char *name);

/* Stores the low bytes of `bits` as one little-endian value. */
void scalar_store(uint8_t *out, const struct scalar_type *type, uint64_t bits);

/* Returns false if the text is not a number that the type holds. No text is a half. */
bool scalar_parse(uint8_t *out, const struct scalar_type *type, const char *text);

/* Text that parses to the same bytes, or "" if there is none. */
struct short_text scalar_format(const struct scalar_type *type, struct kiln_bytes value);

#endif
