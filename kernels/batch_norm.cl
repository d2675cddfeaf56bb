/*
 * Batch normalization of floating-point T, with stored statistics for each z of the window.
 *
 * The window steps by 4 in x. The kernel walks `mean`, `variance`, `gain` and `bias`.
 */
#include "include/elementwise.h"

#define CHANNEL(name) ((WIDE(T))AT1(T, name, get_global_id(2)))
#define FACTOR (CHANNEL(gain) * rsqrt(CHANNEL(variance) + epsilon))

kernel void batch_norm(TYPED3(T, input), TYPED3(T, output), EXTENT, TYPED1(T, mean),
                       TYPED1(T, variance), TYPED1(T, gain), TYPED1(T, bias), float epsilon)
{
    UNARY(T, T, CONVERT4(T, (CONVERT4(WIDE(T), x) - CHANNEL(mean)) * FACTOR + CHANNEL(bias)));
}
