/* The elementwise minimum and maximum of T, with broadcasting. A number beats a NaN. */
#include "include/elementwise.h"

#if IS_FLOAT(T)
#define LESSER fmin(a, b)
#define GREATER fmax(a, b)
#else
#define LESSER min(a, b)
#define GREATER max(a, b)
#endif

kernel void minimum(TENSOR3(a), TENSOR3(b), TENSOR3(output), EXTENT)
{
    BINARY(T, T, LESSER);
}

kernel void maximum(TENSOR3(a), TENSOR3(b), TENSOR3(output), EXTENT)
{
    BINARY(T, T, GREATER);
}
