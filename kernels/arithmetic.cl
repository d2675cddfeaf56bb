/* Elementwise arithmetic on T, with broadcasting. Integers saturate. */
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

kernel void add(TENSOR3(a), TENSOR3(b), TENSOR3(output), EXTENT)
{
    BINARY(T, T, SUM);
}

kernel void subtract(TENSOR3(a), TENSOR3(b), TENSOR3(output), EXTENT)
{
    BINARY(T, T, DIFFERENCE);
}

kernel void multiply(TENSOR3(a), TENSOR3(b), TENSOR3(output), EXTENT)
{
    BINARY(T, T, PRODUCT);
}
