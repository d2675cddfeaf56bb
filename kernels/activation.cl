/* An activation FUNCTION on floating-point T. include/activation.h gives the use of `a` and `b`. */
#define REAL WIDE(T)
#include "include/activation.h"
#include "include/elementwise.h"

kernel void activation(TYPED3(T, input), TYPED3(T, output), EXTENT, float a, float b)
{
    UNARY(T, T, CONVERT4(T, activate(CONVERT4(REAL, x), a, b)));
}
