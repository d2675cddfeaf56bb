#include "outer.h"

kernel void sum(global int *out)
{
    out[0] = BASE + STEP + N;
}
