/* depthwise.cl for quantized T, with weights and bias as in convolution_quantized.cl. */
#define WEIGHT char
#include "include/convolution.h"
#include "include/quantized.h"

kernel void depthwise_quantized(TYPED3(T, input), TYPED3(T, output), EXTENT, TYPED3(char, weights),
                                TYPED1(int, bias), SLIDING, const global float *weight_scales,
                                QUANTIZATION(input), QUANTIZATION(output))
{
    if (OUTSIDE(1))
        return;
    size_t z = get_global_id(2);
    int sum = convolve_plane(PLANE(input), input_zero, PLANE(weights), TAPS_X, TAPS_Y);
    float steps = (sum + AT1(int, bias, z)) * weight_scales[z] * (input_scale / output_scale);
    AT(T, ITEM(output), 0, 0, 0) = QUANTIZE(T, steps, output_zero);
}
