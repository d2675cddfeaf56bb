/*
 * Elementwise division of floating-point T, with broadcasting.
 *
 * The window steps by 4 in x.
 */
#include "include/elementwise.h"

kernel void divide(TYPED3(T, a), TYPED3(T, b), TYPED3(T, output), EXTENT)
{
    BINARY(T, T, a / b);
}
