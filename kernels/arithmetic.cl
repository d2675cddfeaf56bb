/*
 * Elementwise arithmetic on T, with broadcasting. Integers saturate.
 *
 * The window steps by 4 in x.
 */
#include "include/elementwise.h"

#if IS_FLOAT(T)
#define SUM (a + b)
#define DIFFERENCE (a - b)
#define PRODUCT (a * b)
#else
#define SUM add_sat(a, b)
#define DIFFERENCE sub_sat(a, b)
#define PRODUCT mad_sat(a, b, (VEC4(T))0)
#endif

kernel void add(TYPED3(T, a), TYPED3(T, b), TYPED3(T, output), EXTENT)
{
    BINARY(T, T, SUM);
}

kernel void subtract(TYPED3(T, a), TYPED3(T, b), TYPED3(T, output), EXTENT)
{
    BINARY(T, T, DIFFERENCE);
}

kernel void multiply(TYPED3(T, a), TYPED3(T, b), TYPED3(T, output), EXTENT)
{
    BINARY(T, T, PRODUCT);
}
