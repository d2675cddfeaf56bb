/*
 * The elementwise minimum and maximum of T, with broadcasting. A number beats a NaN.
 *
 * The window steps by 4 in x.
 */
#include "include/elementwise.h"

#if IS_FLOAT(T)
#define LESSER fmin(a, b)
#define GREATER fmax(a, b)
#else
#define LESSER min(a, b)
#define GREATER max(a, b)
#endif

kernel void minimum(TYPED3(T, a), TYPED3(T, b), TYPED3(T, output), EXTENT)
{
    BINARY(T, T, LESSER);
}

kernel void maximum(TYPED3(T, a), TYPED3(T, b), TYPED3(T, output), EXTENT)
{
    BINARY(T, T, GREATER);
}
