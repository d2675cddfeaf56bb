/*
 * gemm.cl for quantized T, with exact sums in int.
 *
 * The window steps by 4 in x and in y, and the local size must be 8 x 8.
 */
#define TILE 8
#include "include/gemm.h"
#include "include/quantized.h"

GEMM_KERNEL void gemm_quantized(TYPED3(T, a), TYPED3(T, b), TYPED3(T, output), EXTENT, uint terms,
                                QUANTIZATION(a), QUANTIZATION(b), QUANTIZATION(output))
{
    local tiles staged;
    block sums;
    multiply_block(&sums, &staged, PLANE(a), a_zero, PLANE(b), b_zero, width, height, terms);
    float scale = a_scale * b_scale / output_scale;
#pragma unroll 1
    for (uint i = 0; i < BLOCK_FOURS; i++) {
        uint2 at = place_of_four(i);
        if (at.x < width && at.y < height)
            STORE4(T, moved(PLANE(output), at.x, at.y, 0), min(4u, width - at.x),
                   QUANTIZE4(T, convert_float4(sums.fours[i]) * scale, output_zero));
    }
}
