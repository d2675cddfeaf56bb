/*
 * The softmax of each row of quantized T. The input's zero point cancels out.
 *
 * The window steps by a whole row, and the local size must be 64 x 1.
 */
#define SUM_TYPE float
#include "include/quantized.h"
#include "include/softmax.h"

ROW_KERNEL void softmax_quantized(TYPED3(T, input), TYPED3(T, output), EXTENT, float input_scale,
                                  QUANTIZATION(output))
{
    local float scratch[LANES];
    view in = ROW(input), out = ROW(output);
    float peak = row_peak(in, width, scratch);
    float share = 1 / (row_exp_sum(in, width, peak, input_scale, scratch) * output_scale);
    FOR_ROW (x) {
        float steps = exp((AT(T, in, x, 0, 0) - peak) * input_scale) * share;
        AT(T, out, x, 0, 0) = QUANTIZE(T, steps, output_zero);
    }
}
