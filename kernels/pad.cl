/*
 * Copies each plane of T to (left, top) of a larger one, and fills in the rest.
 *
 * The window steps by 1. The kernels walk `input`.
 */
#include "include/tensor.h"

#define PLACEMENT uint input_width, uint input_height, uint left, uint top
#define INPUT_X ((int)get_global_id(0) - (int)left)
#define INPUT_Y ((int)get_global_id(1) - (int)top)

kernel void pad_constant(TYPED3(BITS(T), input), TYPED3(BITS(T), output), EXTENT, PLACEMENT,
                         T value)
{
    if (OUTSIDE(1))
        return;
    bool inside = (uint)INPUT_X < input_width && (uint)INPUT_Y < input_height;
    AT(T, ITEM(output), 0, 0, 0) = inside ? AT(T, PLANE(input), INPUT_X, INPUT_Y, 0) : value;
}

/* aaa|abcd|ddd */
kernel void pad_replicate(TYPED3(BITS(T), input), TYPED3(BITS(T), output), EXTENT, PLACEMENT)
{
    if (OUTSIDE(1))
        return;
    int x = clamp(INPUT_X, 0, (int)input_width - 1), y = clamp(INPUT_Y, 0, (int)input_height - 1);
    AT(T, ITEM(output), 0, 0, 0) = AT(T, PLANE(input), x, y, 0);
}

static inline uint mirrored(int place, uint size)
{
    if ((uint)place < size)
        return place;
    uint period = max(2 * size - 2, 1u), phase = abs(place) % period;
    return min(phase, period - phase);
}

/* dcb|abcd|cba, as often as it takes. */
kernel void pad_reflect(TYPED3(BITS(T), input), TYPED3(BITS(T), output), EXTENT, PLACEMENT)
{
    if (OUTSIDE(1))
        return;
    uint x = mirrored(INPUT_X, input_width), y = mirrored(INPUT_Y, input_height);
    AT(T, ITEM(output), 0, 0, 0) = AT(T, PLANE(input), x, y, 0);
}
