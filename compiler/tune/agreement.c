#include "compiler/tune/agreement.h"

#include <math.h>

static unsigned fraction_bits(const struct scalar_type *type)
{
    return type->size == 2 ? 10 : type->size == 4 ? 23 : 52;
}

static bool is_float(const struct scalar_type *type)
{
    return type && type->kind == SCALAR_FLOAT;
}

/* From 1/16 up to 16, of either sign. */
void roughen(uint8_t *bytes, size_t size, const struct scalar_type *type, uint64_t seed)
{
    if (!is_float(type))
        return;
    const unsigned fraction = fraction_bits(type), sign = 8 * type->size - 1;
    const uint64_t bias = (UINT64_C(1) << (sign - fraction - 1)) - 1;
    for (size_t at = 0; size - at >= type->size; at += type->size) {
        seed = seed * 6364136223846793005u + 1442695040888963407u;
        const uint64_t exponent = bias - 4 + (seed >> 60 & 7);
        scalar_store(bytes + at, type,
                     seed >> 63 << sign | exponent << fraction | seed << 4 >> (64 - fraction));
    }
}

static double half_value(const uint8_t *bytes)
{
    const int exponent = bytes[1] >> 2 & 31, fraction = (bytes[1] & 3) << 8 | bytes[0];
    const double magnitude = exponent == 31 ? (fraction ? (double)NAN : (double)INFINITY)
                             : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                            : ldexp(fraction, -24);
    return bytes[1] >> 7 ? -magnitude : magnitude;
}

static double value_at(const uint8_t *bytes, const struct scalar_type *type)
{
    float narrow;
    double wide;
    if (type->size == sizeof narrow) {
        memcpy(&narrow, bytes, sizeof narrow);
        return narrow;
    }
    if (type->size != sizeof wide)
        return half_value(bytes);
    memcpy(&wide, bytes, sizeof wide);
    return wide;
}

static double mean_magnitude(const uint8_t *bytes, size_t size, const struct scalar_type *type)
{
    double mean = 0, count = 0;
    for (size_t at = 0; size - at >= type->size; at += type->size) {
        const double value = value_at(bytes + at, type);
        if (isfinite(value))
            mean += (fabs(value) - mean) / ++count;
    }
    return mean;
}

static bool is_close(double expected, double found, double tolerance, double mean)
{
    if (isnan(expected) && isnan(found))
        return true;
    return tolerance > 0 && isfinite(expected) &&
           fabs(found - expected) <= tolerance * fmax(fabs(expected), mean);
}

size_t find_disagreement(const uint8_t *expected, const uint8_t *found, size_t size,
                         const struct scalar_type *type, double tolerance)
{
    if (!memcmp(expected, found, size))
        return size;
    size_t at = 0;
    if (is_float(type)) {
        const double mean = tolerance > 0 ? mean_magnitude(expected, size, type) : 0;
        for (; size - at >= type->size; at += type->size)
            if (memcmp(expected + at, found + at, type->size) &&
                !is_close(value_at(expected + at, type), value_at(found + at, type), tolerance,
                          mean))
                return at;
    }
    while (at < size && expected[at] == found[at])
        at++;
    return at;
}
