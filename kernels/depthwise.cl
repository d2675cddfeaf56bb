/*
 * Depthwise convolution of floating-point T: each plane has a filter of its own.
 *
 * The window steps by 1. The kernel walks `input`, `weights` and `bias`. Results are clamped to
 * [low, high].
 */
#include "include/convolution.h"

kernel void depthwise(TYPED3(T, input), TYPED3(T, output), EXTENT, TYPED3(T, weights),
                      TYPED1(T, bias), SLIDING, float low, float high)
{
    if (OUTSIDE(1))
        return;
    WIDE(T) sum = convolve_plane(PLANE(input), 0, PLANE(weights), TAPS_X, TAPS_Y);
    sum += AT1(T, bias, get_global_id(2));
    AT(T, ITEM(output), 0, 0, 0) = fmin(fmax(sum, (WIDE(T))low), (WIDE(T))high);
}
