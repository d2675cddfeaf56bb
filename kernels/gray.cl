/*
 * The luma of an RGB or RGBA image. The window is the output's, which has one plane.
 *
 * The window steps by 1. The kernel walks `input`, an image as in include/colour.h.
 */
#include "include/colour.h"

kernel void rgb_to_gray(TYPED3(uchar, input), TYPED3(uchar, output), EXTENT)
{
    if (!OUTSIDE(1))
        AT(uchar, ITEM(output), 0, 0, 0) = CONVERT(uchar, luma(load_pixel(PIXEL(input))));
}
