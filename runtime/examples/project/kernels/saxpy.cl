#include "combine.h"

kernel void saxpy(T a, global const T *x, global T *y)
{
    const size_t i = get_global_id(0);
    y[i] = COMBINE(a, x[i], y[i]);
}
