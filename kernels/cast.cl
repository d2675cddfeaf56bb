/* Converts FROM to TO: to the nearest value, ties to even, saturating if TO is an integer. */
#include "include/elementwise.h"

kernel void cast(TENSOR3(input), TENSOR3(output), EXTENT)
{
    UNARY(FROM, TO, CONVERT4(TO, x));
}
