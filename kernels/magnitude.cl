/*
 * The length of each vector (a, b) of T, such as a gradient. Integers round and saturate.
 *
 * The window steps by 4 in x.
 */
#include "include/elementwise.h"

static inline float4 length_of(float4 a, float4 b)
{
    return sqrt(a * a + b * b);
}

kernel void magnitude(TYPED3(T, a), TYPED3(T, b), TYPED3(T, output), EXTENT)
{
    BINARY(T, T, CONVERT4(T, length_of(convert_float4(a), convert_float4(b))));
}
