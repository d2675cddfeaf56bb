/*
 * Normalizes each row of floating-point T. `gain` and `bias` have an element for each x.
 *
 * The window steps by a whole row, and the local size must be 64 x 1. The kernels walk `gain` and
 * `bias`.
 */
#define SUM_TYPE WIDE(T)
#include "include/rows.h"

/* The mean of (element - centre) squared. Centring first avoids cancellation. */
EXPANDED SUM_TYPE row_spread(view row, uint width, SUM_TYPE centre, local SUM_TYPE *scratch)
{
    SUM_TYPE sum = 0;
    FOR_ROW (x) {
        SUM_TYPE distance = AT(T, row, x, 0, 0) - centre;
        sum += distance * distance;
    }
    return fold_group(FOLD_SUM, scratch, sum) / width;
}

ROW_KERNEL void layer_norm(TYPED3(T, input), TYPED3(T, output), EXTENT, TYPED1(T, gain),
                           TYPED1(T, bias), float epsilon)
{
    local SUM_TYPE scratch[LANES];
    view in = ROW(input), out = ROW(output);
    SUM_TYPE sum = 0;
    FOR_ROW (x)
        sum += AT(T, in, x, 0, 0);
    SUM_TYPE mean = fold_group(FOLD_SUM, scratch, sum) / width;
    SUM_TYPE scale = rsqrt(row_spread(in, width, mean, scratch) + epsilon);
    FOR_ROW (x)
        AT(T, out, x, 0, 0) =
            (AT(T, in, x, 0, 0) - mean) * scale * AT1(T, gain, x) + AT1(T, bias, x);
}

ROW_KERNEL void rms_norm(TYPED3(T, input), TYPED3(T, output), EXTENT, TYPED1(T, gain),
                         float epsilon)
{
    local SUM_TYPE scratch[LANES];
    view in = ROW(input), out = ROW(output);
    SUM_TYPE scale = rsqrt(row_spread(in, width, 0, scratch) + epsilon);
    FOR_ROW (x)
        AT(T, out, x, 0, 0) = AT(T, in, x, 0, 0) * scale * AT1(T, gain, x);
}
