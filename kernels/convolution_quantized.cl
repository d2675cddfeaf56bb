/*
 * convolution.cl for quantized T. The weights are char, with a zero point of 0 and a scale for each
 * output channel. The bias is int, in units of input_scale * weight_scales[channel].
 */
#define WEIGHT char
#include "include/convolution.h"
#include "include/quantized.h"

kernel void convolution_quantized(TYPED3(T, input), TYPED3(T, output), EXTENT,
                                  TYPED4(char, weights), TYPED1(int, bias), SLIDING, uint channels,
                                  const global float *weight_scales, QUANTIZATION(input),
                                  QUANTIZATION(output))
{
    size_t z = get_global_id(2) * 4;
    if (OUTSIDE(1) || z >= depth)
        return;
    uint count = up_to_4(2, depth);
    view filter = VIEW(weights, z * weights_stride_w);
    int4 sums = convolve(ORIGIN(input), input_zero, channels, filter, weights_stride_w, count,
                         TAPS_X, TAPS_Y);
    sums += gather_int(START(bias) + z * bias_stride_x, bias_stride_x, count);
    float4 scales = gather_float((const global uchar *)(weight_scales + z), sizeof(float), count);
    float4 steps = convert_float4(sums) * scales * (input_scale / output_scale);
    SCATTER(T)(ITEM(output).at, output_stride_z, count, QUANTIZE4(T, steps, output_zero));
}
