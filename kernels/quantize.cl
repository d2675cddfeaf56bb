/*
 * Between float and quantized T, with one scale and zero point for the tensor.
 *
 * The window steps by 4 in x.
 */
#include "include/elementwise.h"
#include "include/quantized.h"

kernel void quantize(TYPED3(float, input), TYPED3(T, output), EXTENT, QUANTIZATION(output))
{
    UNARY(float, T, QUANTIZE4(T, x / output_scale, output_zero));
}

kernel void dequantize(TYPED3(T, input), TYPED3(float, output), EXTENT, QUANTIZATION(input))
{
    UNARY(T, float, DEQUANTIZE4(x, input_scale, input_zero));
}
