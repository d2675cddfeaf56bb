#include "compiler/launch/types.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const struct scalar_type types[] = {
    {"char", SCALAR_SIGNED, 1},     {"uchar", SCALAR_UNSIGNED, 1}, {"short", SCALAR_SIGNED, 2},
    {"ushort", SCALAR_UNSIGNED, 2}, {"int", SCALAR_SIGNED, 4},     {"uint", SCALAR_UNSIGNED, 4},
    {"long", SCALAR_SIGNED, 8},     {"ulong", SCALAR_UNSIGNED, 8}, {"half", SCALAR_FLOAT, 2},
    {"float", SCALAR_FLOAT, 4},     {"double", SCALAR_FLOAT, 8},
};

union bits {
    float single;
    double twice;
    uint32_t of_single;
    uint64_t of_twice;
};

const struct scalar_type *scalar_type_named(const char *name)
{
    for (size_t i = 0; i < KILN_COUNT(types); i++)
        if (!strcmp(types[i].name, name))
            return &types[i];
    return NULL;
}

void scalar_store(uint8_t *out, const struct scalar_type *type, uint64_t bits)
{
    for (unsigned i = 0; i < type->size; i++)
        out[i] = (uint8_t)(bits >> 8 * i);
}

static bool parse_float(uint64_t *out, unsigned size, const char *text)
{
    char *end;
    const union bits value = size == 4 ? (union bits){.single = strtof(text, &end)}
                                       : (union bits){.twice = strtod(text, &end)};
    *out = size == 4 ? value.of_single : value.of_twice;
    return size != 2 && end != text && (!*end || !strcmp(end, "f"));
}

static bool parse_integer(uint64_t *out, const struct scalar_type *type, const char *text)
{
    const bool negative = *text == '-';
    const char *digits = text + negative;
    char *end;
    errno = 0;
    const uint64_t size = strtoull(digits, &end, strncasecmp(digits, "0x", 2) ? 10 : 16);
    const uint64_t all = UINT64_MAX >> (64 - 8 * type->size);
    const uint64_t most = type->kind == SCALAR_SIGNED ? all / 2 + negative : negative ? 0 : all;
    *out = negative ? -size : size;
    return *digits >= '0' && *digits <= '9' && !*end && !errno && size <= most;
}

bool scalar_parse(uint8_t *out, const struct scalar_type *type, const char *text)
{
    uint64_t bits;
    const bool valid = type->kind == SCALAR_FLOAT ? parse_float(&bits, type->size, text)
                                                  : parse_integer(&bits, type, text);
    scalar_store(out, type, bits);
    return valid;
}

struct short_text scalar_format(const struct scalar_type *type, struct kiln_bytes value)
{
    struct short_text out = {""};
    if (value.size != type->size)
        return out;
    uint8_t bytes[8];
    memset(bytes, type->kind == SCALAR_SIGNED && value.data[value.size - 1] >> 7 ? 0xff : 0, 8);
    memcpy(bytes, value.data, value.size);
    const uint64_t bits = kiln_load64(bytes);
    if (type->kind == SCALAR_SIGNED)
        snprintf(out.text, sizeof out.text, "%" PRId64, (int64_t)bits);
    else if (type->kind == SCALAR_UNSIGNED)
        snprintf(out.text, sizeof out.text, "%" PRIu64, bits);
    else if (type->size == 4)
        snprintf(out.text, sizeof out.text, "%.9g",
                 (union bits){.of_single = (uint32_t)bits}.single);
    else
        snprintf(out.text, sizeof out.text, "%.17g", (union bits){.of_twice = bits}.twice);
    if (!scalar_parse(bytes, type, out.text) || memcmp(bytes, value.data, value.size))
        *out.text = 0;
    return out;
}
