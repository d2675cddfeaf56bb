/*
 * Elementwise comparison of T, with broadcasting. The output is uchar: 1 for true, 0 for false.
 *
 * The window steps by 4 in x.
 */
#include "include/elementwise.h"

/* Comparing vectors sets every bit for true. */
#define TRUTH(comparison) (convert_uchar4(comparison) & (uchar)1)

kernel void equal(TYPED3(T, a), TYPED3(T, b), TYPED3(uchar, output), EXTENT)
{
    BINARY(T, uchar, TRUTH(a == b));
}

kernel void less(TYPED3(T, a), TYPED3(T, b), TYPED3(uchar, output), EXTENT)
{
    BINARY(T, uchar, TRUTH(a < b));
}

kernel void less_equal(TYPED3(T, a), TYPED3(T, b), TYPED3(uchar, output), EXTENT)
{
    BINARY(T, uchar, TRUTH(a <= b));
}
