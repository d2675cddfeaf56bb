/*
 * Reorders x, y and z of T. The output's x is the input's dimension `axis_x` (0 to 2), and so on.
 *
 * The window steps by 4 in x. The kernel walks `input`.
 */
#include "include/tensor.h"

static inline size_t stride_of(view tensor, uint axis)
{
    return axis == 0 ? tensor.stride_x : axis == 1 ? tensor.stride_y : tensor.stride_z;
}

kernel void permute(TYPED3(BITS(T), input), TYPED3(BITS(T), output), EXTENT, uint axis_x,
                    uint axis_y, uint axis_z)
{
    if (OUTSIDE(4))
        return;
    view in = ORIGIN(input);
    in = make_view(in.at, stride_of(in, axis_x), stride_of(in, axis_y), stride_of(in, axis_z));
    in = moved(in, get_global_id(0) * 4, get_global_id(1), get_global_id(2));
    uint count = up_to_4(0, width);
    STORE4(T, ITEM(output), count, LOAD4(T, in, count));
}
