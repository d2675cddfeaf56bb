/*
 * Video-range NV12 to interleaved RGB. The window is that of `lumas`. `chromas` is (2, x, y), with
 * a U and a V for each block of 2 x 2 pixels.
 *
 * The window steps by 1. The kernel walks `chromas`, whose sizes are rounded up, and `output`, an
 * image as in include/colour.h.
 */
#include "include/colour.h"

kernel void nv12_to_rgb(TYPED3(uchar, lumas), TYPED3(uchar, chromas), TYPED3(uchar, output), EXTENT)
{
    if (OUTSIDE(1))
        return;
    view block = moved(ORIGIN(chromas), 0, get_global_id(0) / 2, get_global_id(1) / 2);
    float y = (AT(uchar, ITEM(lumas), 0, 0, 0) - 16) * (255.0f / 219);
    float2 uv = (convert_float2(LOAD4(uchar, block, 2).xy) - 128) * (255.0f / 224);
    store_pixel(PIXEL(output), rgb_of(y, uv.x, uv.y));
}
