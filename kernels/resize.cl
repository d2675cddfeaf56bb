/*
 * Resizes each plane of T to the window. Pixel centres are at halves, and edges are replicated.
 *
 * The window steps by 1. The kernels walk `input`.
 */
#include "include/tensor.h"

/*
 * Where this work-item's centre lies in the input, in units of 1 / (2 * size) pixels. Integers keep
 * the choice of pixel exact, and so the same on every device.
 */
static inline ulong centre(uint axis, uint input_size)
{
    return (2 * (ulong)get_global_id(axis) + 1) * input_size;
}

kernel void resize_nearest(TYPED3(BITS(T), input), TYPED3(BITS(T), output), EXTENT,
                           uint input_width, uint input_height)
{
    if (OUTSIDE(1))
        return;
    uint x = centre(0, input_width) / (2 * width), y = centre(1, input_height) / (2 * height);
    AT(T, ITEM(output), 0, 0, 0) = AT(T, PLANE(input), x, y, 0);
}

/* The two pixels around a centre, and the weight of the second. */
typedef struct {
    uint first, second;
    float weight;
} between;

static inline between locate(uint axis, uint input_size, uint size)
{
    ulong place = sub_sat(centre(axis, input_size), (ulong)size);
    uint first = place / (2 * size), rest = place % (2 * size);
    between result = {first, min(first + 1, input_size - 1), (float)rest / (2 * size)};
    return result;
}

static inline float blend_row(view plane, between x, uint y)
{
    return mix((float)AT(T, plane, x.first, y, 0), (float)AT(T, plane, x.second, y, 0), x.weight);
}

kernel void resize_bilinear(TYPED3(T, input), TYPED3(T, output), EXTENT, uint input_width,
                            uint input_height)
{
    if (OUTSIDE(1))
        return;
    between x = locate(0, input_width, width), y = locate(1, input_height, height);
    float upper = blend_row(PLANE(input), x, y.first), lower = blend_row(PLANE(input), x, y.second);
    AT(T, ITEM(output), 0, 0, 0) = CONVERT(T, mix(upper, lower, y.weight));
}
