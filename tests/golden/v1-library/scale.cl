#include <scaled.h>

kernel void scale(global T *values, int by)
{
    values[get_global_id(0)] = SCALED(values[get_global_id(0)], by);
}
