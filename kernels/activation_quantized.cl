/*
 * activation.cl for quantized T. `a` and `b` are real values.
 *
 * The window steps by 4 in x.
 */
#define REAL float
#include "include/activation.h"
#include "include/elementwise.h"
#include "include/quantized.h"

kernel void activation_quantized(TYPED3(T, input), TYPED3(T, output), EXTENT, float a, float b,
                                 QUANTIZATION(input), QUANTIZATION(output))
{
    UNARY(T, T,
          QUANTIZE4(T, activate(DEQUANTIZE4(x, input_scale, input_zero), a, b) / output_scale,
                    output_zero));
}
