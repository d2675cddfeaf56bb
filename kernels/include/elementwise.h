/* The frames of kernels that compute each element from the same element of their inputs. */
#ifndef KILN_ELEMENTWISE_H
#define KILN_ELEMENTWISE_H

#include "tensor.h"

/* The body of a kernel with the tensors `input` and `output`. `result` is in terms of `x`. */
#define UNARY(input_type, output_type, result)                  \
    if (OUTSIDE(4))                                             \
        return;                                                 \
    uint count = up_to_4(0, width);                             \
    VEC4(input_type) x = LOAD4(input_type, ITEM(input), count); \
    STORE4(output_type, ITEM(output), count, result)

/* The same for the tensors `a`, `b` and `output`, in terms of `a` and `b`. Either may broadcast. */
#define BINARY(input_type, output_type, result)             \
    if (OUTSIDE(4))                                         \
        return;                                             \
    uint count = up_to_4(0, width);                         \
    VEC4(input_type) a = LOAD4(input_type, ITEM(a), count); \
    VEC4(input_type) b = LOAD4(input_type, ITEM(b), count); \
    STORE4(output_type, ITEM(output), count, result)

#endif
