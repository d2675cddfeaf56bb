/*
 * An activation FUNCTION on floating-point T: RELU, CLAMP, LEAKY_RELU, SIGMOID, TANH, SILU, GELU or
 * HARD_SWISH. CLAMP is to [a, b], and LEAKY_RELU has the slope `a`.
 *
 * The window steps by 4 in x.
 */
#define REAL WIDE(T)
#include "include/activation.h"
#include "include/elementwise.h"

kernel void activation(TYPED3(T, input), TYPED3(T, output), EXTENT, float a, float b)
{
    UNARY(T, T, CONVERT4(T, activate(CONVERT4(REAL, x), a, b)));
}
