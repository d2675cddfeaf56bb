/* The sums of a convolution of T. Taps outside the input add nothing. */
#ifndef KILN_CONVOLUTION_H
#define KILN_CONVOLUTION_H

#include "sliding.h"

#ifndef WEIGHT
#define WEIGHT T
#endif

/* Sums over all channels for `count` (1 to 4) filters, which share each load of the input. */
static inline VEC4(WIDE(T)) convolve(view input, WIDE(T) input_zero, uint channels, view filter,
                                     size_t filter_stride, uint count, taps along_x, taps along_y)
{
    VEC4(WIDE(T)) sums = 0;
    input = moved(input, along_x.corner, along_y.corner, 0);
    for (uint z = 0; z < channels; z++)
        FOR_TAPS (y, along_y)
            FOR_TAPS (x, along_x) {
                VEC4(WEIGHT) weights =
                    GATHER(WEIGHT)(moved(filter, x, y, z).at, filter_stride, count);
                sums += (AT(T, input, x, y, z) - input_zero) * CONVERT4(WIDE(T), weights);
            }
    return sums;
}

static inline WIDE(T) convolve_plane(view input, WIDE(T) input_zero, view filter, taps along_x,
                                     taps along_y)
{
    WIDE(T) sum = 0;
    input = moved(input, along_x.corner, along_y.corner, 0);
    FOR_TAPS (y, along_y)
        FOR_TAPS (x, along_x)
            sum += (AT(T, input, x, y, 0) - input_zero) * AT(WEIGHT, filter, x, y, 0);
    return sum;
}

#endif
