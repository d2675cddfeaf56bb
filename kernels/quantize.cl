/* Between float and quantized T, with one scale and zero point for the tensor. */
#include "include/elementwise.h"
#include "include/quantized.h"

kernel void quantize(TENSOR3(input), TENSOR3(output), EXTENT, QUANTIZATION(output))
{
    UNARY(float, T, QUANTIZE4(T, x / output_scale, output_zero));
}

kernel void dequantize(TENSOR3(input), TENSOR3(output), EXTENT, QUANTIZATION(input))
{
    UNARY(T, float, DEQUANTIZE4(x, input_scale, input_zero));
}
