#include "tests/kernels/types.h"

#include "cache/arena.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const struct type types[] = {
    {"uchar", KILN_TYPE_U8, 0, 0, 0, UINT8_MAX},
    {"char", KILN_TYPE_I8, 0, 0, INT8_MIN, INT8_MAX},
    {"short", KILN_TYPE_I16, 0, 0, INT16_MIN, INT16_MAX},
    {"int", KILN_TYPE_I32, 0, 0, INT32_MIN, INT32_MAX},
    {"half", KILN_TYPE_F16, 11, -24, -65504, 65504},
    {"float", KILN_TYPE_F32, 24, -149, -FLT_MAX, FLT_MAX},
    {"double", KILN_TYPE_F64, 53, -1074, -DBL_MAX, DBL_MAX},
};

const struct type *type_named(const char *name)
{
    for (size_t i = 0; i < KILN_COUNT(types); i++)
        if (!strcmp(types[i].name, name))
            return &types[i];
    return NULL;
}

double type_round(const struct type *type, double value)
{
    if (!type->precision)
        return fmin(fmax(rint(value), type->low), type->high);
    int exponent;
    frexp(value, &exponent);
    int unit = (int)fmax(exponent - type->precision, type->lowest_exponent);
    double rounded = ldexp(rint(ldexp(value, -unit)), unit);
    return fabs(rounded) > type->high ? copysign(INFINITY, value) : rounded;
}

enum {
    HALF_SIGN = 0x8000,
    HALF_INFINITY = 0x7c00,
    HALF_FRACTIONS = 0x400
};

static uint16_t half_of(double value)
{
    int sign = signbit(value) ? HALF_SIGN : 0;
    if (!isfinite(value))
        return (uint16_t)(sign | HALF_INFINITY | (isnan(value) ? HALF_FRACTIONS / 2 : 0));
    int exponent = (int)fmax(logb(value), -14);
    int significand = (int)ldexp(fabs(value), 10 - exponent);
    return (uint16_t)(sign | ((exponent + 14) * HALF_FRACTIONS + significand));
}

static double value_of_half(uint16_t bits)
{
    int fraction = bits % HALF_FRACTIONS, biased = (bits & HALF_INFINITY) / HALF_FRACTIONS;
    double size = biased ? ldexp(HALF_FRACTIONS + fraction, biased - 25) : ldexp(fraction, -24);
    if ((bits & HALF_INFINITY) == HALF_INFINITY)
        size = fraction ? NAN : INFINITY;
    return bits & HALF_SIGN ? -size : size;
}

union element {
    uint8_t u8;
    int8_t i8;
    int16_t i16;
    int32_t i32;
    uint16_t f16;
    float f32;
    double f64;
};

void type_store(const struct type *type, unsigned char *at, double value)
{
    union element element;
    switch (type->id) {
    case KILN_TYPE_U8:
        element.u8 = (uint8_t)value;
        break;
    case KILN_TYPE_I8:
        element.i8 = (int8_t)value;
        break;
    case KILN_TYPE_I16:
        element.i16 = (int16_t)value;
        break;
    case KILN_TYPE_I32:
        element.i32 = (int32_t)value;
        break;
    case KILN_TYPE_F16:
        element.f16 = half_of(value);
        break;
    case KILN_TYPE_F32:
        element.f32 = (float)value;
        break;
    default:
        element.f64 = value;
    }
    memcpy(at, &element, kiln_type_size(type->id));
}

double type_load(const struct type *type, const unsigned char *at)
{
    union element element;
    memcpy(&element, at, kiln_type_size(type->id));
    switch (type->id) {
    case KILN_TYPE_U8:
        return element.u8;
    case KILN_TYPE_I8:
        return element.i8;
    case KILN_TYPE_I16:
        return element.i16;
    case KILN_TYPE_I32:
        return element.i32;
    case KILN_TYPE_F16:
        return value_of_half(element.f16);
    case KILN_TYPE_F32:
        return element.f32;
    default:
        return element.f64;
    }
}
