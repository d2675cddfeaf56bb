/*
 * Pooling of each plane of T. Padding does not count, so each filter must overlap the input. A
 * quantized output has its input's quantization.
 *
 * The window steps by 1. The kernels walk `input`.
 */
#include "include/sliding.h"

kernel void max_pool(TYPED3(T, input), TYPED3(T, output), EXTENT, SLIDING)
{
    if (OUTSIDE(1))
        return;
    taps along_x = TAPS_X, along_y = TAPS_Y;
    view in = moved(PLANE(input), along_x.corner, along_y.corner, 0);
    T peak = AT(T, in, along_x.first, along_y.first, 0);
    FOR_TAPS (y, along_y)
        FOR_TAPS (x, along_x) {
            T value = AT(T, in, x, y, 0);
            peak = value > peak ? value : peak;
        }
    AT(T, ITEM(output), 0, 0, 0) = peak;
}

kernel void average_pool(TYPED3(T, input), TYPED3(T, output), EXTENT, SLIDING)
{
    if (OUTSIDE(1))
        return;
    taps along_x = TAPS_X, along_y = TAPS_Y;
    view in = moved(PLANE(input), along_x.corner, along_y.corner, 0);
    WIDE(T) sum = 0;
    FOR_TAPS (y, along_y)
        FOR_TAPS (x, along_x)
            sum += AT(T, in, x, y, 0);
    float count = (along_x.end - along_x.first) * (along_y.end - along_y.first);
    AT(T, ITEM(output), 0, 0, 0) = CONVERT(T, sum / count);
}
