/* Between float and quantized T, with a scale and a zero point for each z of the window. */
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
