/*
 * Between interleaved RGB and three planes of full-range YUV. The window is one of the planes.
 *
 * The window steps by 1. Each kernel walks its RGB tensor, an image as in include/colour.h.
 */
#include "include/colour.h"

kernel void rgb_to_yuv(TYPED3(uchar, input), TYPED3(uchar, output), EXTENT)
{
    if (OUTSIDE(1))
        return;
    float3 rgb = load_pixel(PIXEL(input));
    float y = luma(rgb);
    float u = (rgb.z - y) * (0.5f / (1 - LUMA_BLUE)), v = (rgb.x - y) * (0.5f / (1 - LUMA_RED));
    uchar4 yuv = CONVERT4(uchar, (float4)(y, u + 128, v + 128, 0));
    scatter_uchar(ITEM(output).at, output_stride_z, 3, yuv);
}

kernel void yuv_to_rgb(TYPED3(uchar, input), TYPED3(uchar, output), EXTENT)
{
    if (OUTSIDE(1))
        return;
    float4 yuv = convert_float4(gather_uchar(ITEM(input).at, input_stride_z, 3));
    store_pixel(PIXEL(output), rgb_of(yuv.x, yuv.y - 128, yuv.z - 128));
}
