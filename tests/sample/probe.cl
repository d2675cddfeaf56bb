#include <outer.h>

kernel void probe(global int *out)
{
    out[0] = STEP + 7;
}
