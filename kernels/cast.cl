/* Converts FROM to TO: to the nearest value, ties to even, saturating if TO is an integer. */
#include "include/elementwise.h"

kernel void cast(TYPED3(FROM, input), TYPED3(TO, output), EXTENT)
{
    UNARY(FROM, TO, CONVERT4(TO, x));
}
