/*
 * Elementwise arithmetic on quantized T, with broadcasting. Each tensor has its own quantization.
 *
 * The window steps by 4 in x.
 */
#include "include/elementwise.h"
#include "include/quantized.h"

#define REAL_A DEQUANTIZE4(a, a_scale, a_zero)
#define REAL_B DEQUANTIZE4(b, b_scale, b_zero)

kernel void add_quantized(TYPED3(T, a), TYPED3(T, b), TYPED3(T, output), EXTENT, QUANTIZATION(a),
                          QUANTIZATION(b), QUANTIZATION(output))
{
    BINARY(T, T, QUANTIZE4(T, (REAL_A + REAL_B) / output_scale, output_zero));
}

kernel void multiply_quantized(TYPED3(T, a), TYPED3(T, b), TYPED3(T, output), EXTENT,
                               QUANTIZATION(a), QUANTIZATION(b), QUANTIZATION(output))
{
    BINARY(T, T, QUANTIZE4(T, (REAL_A * REAL_B) / output_scale, output_zero));
}
