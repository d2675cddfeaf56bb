/*
 * Interleaved 8-bit pixels, and the BT.601 luma weights. An image is a tensor of (channel, x, y),
 * with three channels or four. The fourth is left alone.
 */
#ifndef KILN_COLOUR_H
#define KILN_COLOUR_H

#include "tensor.h"

#define LUMA_RED 0.299f
#define LUMA_BLUE 0.114f
#define LUMA_GREEN (1 - LUMA_RED - LUMA_BLUE)

/* This work-item's pixel in a tensor whose first dimension holds the channels. */
#define PIXEL(name) moved(ORIGIN(name), 0, get_global_id(0), get_global_id(1))

static inline float3 load_pixel(view pixel)
{
    return convert_float3(LOAD4(uchar, pixel, 3).xyz);
}

static inline void store_pixel(view pixel, float3 value)
{
    STORE4(uchar, pixel, 3, CONVERT4(uchar, (float4)(value, 0)));
}

static inline float luma(float3 rgb)
{
    return LUMA_RED * rgb.x + LUMA_GREEN * rgb.y + LUMA_BLUE * rgb.z;
}

/* `u` and `v` are centred on zero, and all three have the full range of 255. */
static inline float3 rgb_of(float y, float u, float v)
{
    float red = y + 2 * (1 - LUMA_RED) * v, blue = y + 2 * (1 - LUMA_BLUE) * u;
    return (float3)(red, (y - LUMA_RED * red - LUMA_BLUE * blue) / LUMA_GREEN, blue);
}

#endif
