/* A filter that slides over the planes of an input: what convolution and pooling share. */
#ifndef KILN_SLIDING_H
#define KILN_SLIDING_H

#include "tensor.h"

/* Output (x, y) has the filter's corner at (x * stride_x - pad_x, y * stride_y - pad_y). */
#define SLIDING                                                                                  \
    uint input_width, uint input_height, uint size_x, uint size_y, uint stride_x, uint stride_y, \
        uint pad_x, uint pad_y

/* Along one axis: where the filter starts in the input, and those of its taps that lie inside. */
typedef struct {
    int corner, first, end;
} taps;

static inline taps clip_taps(uint axis, uint input_size, uint size, uint stride, uint pad)
{
    int corner = (int)(get_global_id(axis) * stride) - (int)pad;
    taps result = {corner, max(0, -corner), min((int)size, (int)input_size - corner)};
    return result;
}

#define TAPS_X clip_taps(0, input_width, size_x, stride_x, pad_x)
#define TAPS_Y clip_taps(1, input_height, size_y, stride_y, pad_y)

#define FOR_TAPS(i, along) for (int i = (along).first; i < (along).end; i++)

#endif
