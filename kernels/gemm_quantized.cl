/* gemm.cl for quantized T, with exact sums in int. */
#define TILE 8
#include "include/gemm.h"
#include "include/quantized.h"

GEMM_KERNEL void gemm_quantized(TENSOR3(a), TENSOR3(b), TENSOR3(output), EXTENT, uint terms,
                                QUANTIZATION(a), QUANTIZATION(b), QUANTIZATION(output))
{
    local tiles staged;
    sum4 sums[4];
    multiply_block(sums, &staged, PLANE(a), a_zero, PLANE(b), b_zero, width, height, terms);
    float scale = a_scale * b_scale / output_scale;
    for (uint row = 0; row < block_rows(width, height); row++)
        STORE4(T, moved(ITEM(output), 0, row, 0), up_to_4(0, width),
               QUANTIZE4(T, convert_float4(sums[row]) * scale, output_zero));
}
