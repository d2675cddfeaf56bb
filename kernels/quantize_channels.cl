/*
 * Between float and quantized T, with a scale and a zero point for each z of the window.
 *
 * The window steps by 4 in x. `scales` and `zeros` are as kiln_tensor_get_quantization() gives
 * them, and are indexed from the window's start.
 */
#include "include/elementwise.h"
#include "include/quantized.h"

#define CHANNEL get_global_id(2)

kernel void quantize_channels(TYPED3(float, input), TYPED3(T, output), EXTENT,
                              const global float *scales, const global int *zeros)
{
    UNARY(float, T, QUANTIZE4(T, x / scales[CHANNEL], zeros[CHANNEL]));
}

kernel void dequantize_channels(TYPED3(T, input), TYPED3(float, output), EXTENT,
                                const global float *scales, const global int *zeros)
{
    UNARY(T, float, DEQUANTIZE4(x, scales[CHANNEL], zeros[CHANNEL]));
}
