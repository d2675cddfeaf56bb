/*
 * The softmax of each row of floating-point T, and its logarithm.
 *
 * The window steps by a whole row, and the local size must be 64 x 1.
 */
#define SUM_TYPE WIDE(T)
#include "include/softmax.h"

ROW_KERNEL void softmax(TYPED3(T, input), TYPED3(T, output), EXTENT)
{
    local SUM_TYPE scratch[LANES];
    view in = ROW(input), out = ROW(output);
    SUM_TYPE peak = row_peak(in, width, scratch);
    SUM_TYPE share = 1 / row_exp_sum(in, width, peak, 1, scratch);
    FOR_ROW (x)
        AT(T, out, x, 0, 0) = exp(AT(T, in, x, 0, 0) - peak) * share;
}

ROW_KERNEL void log_softmax(TYPED3(T, input), TYPED3(T, output), EXTENT)
{
    local SUM_TYPE scratch[LANES];
    view in = ROW(input), out = ROW(output);
    SUM_TYPE peak = row_peak(in, width, scratch);
    SUM_TYPE log_sum = log(row_exp_sum(in, width, peak, 1, scratch));
    FOR_ROW (x)
        AT(T, out, x, 0, 0) = (AT(T, in, x, 0, 0) - peak) - log_sum;
}
