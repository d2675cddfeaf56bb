/* Elementwise division of floating-point T, with broadcasting. */
#include "include/elementwise.h"

kernel void divide(TENSOR3(a), TENSOR3(b), TENSOR3(output), EXTENT)
{
    BINARY(T, T, a / b);
}
