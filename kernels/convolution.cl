/*
 * Direct convolution of floating-point T, with channels along z. `weights` is (x, y, input channel,
 * output channel). Results are clamped to [low, high]: a fused ReLU.
 *
 * The window steps by 1, 1 and 4. The kernel walks `input`, `weights` and `bias`. `channels`
 * is the number of input channels.
 */
#include "include/convolution.h"

kernel void convolution(TYPED3(T, input), TYPED3(T, output), EXTENT, TYPED4(T, weights),
                        TYPED1(T, bias), SLIDING, uint channels, float low, float high)
{
    size_t z = get_global_id(2) * 4;
    if (OUTSIDE(1) || z >= depth)
        return;
    uint count = up_to_4(2, depth);
    view filter = VIEW(weights, z * weights_stride_w);
    VEC4(WIDE(T)) sums =
        convolve(ORIGIN(input), 0, channels, filter, weights_stride_w, count, TAPS_X, TAPS_Y);
    sums += CONVERT4(WIDE(T), GATHER(T)(START(bias) + z * bias_stride_x, bias_stride_x, count));
    SCATTER(T)(ITEM(output).at, output_stride_z, count, CONVERT4(T, fmin(fmax(sums, low), high)));
}
