/*
 * Converts FROM to TO: to the nearest value, ties to even, saturating if TO is an integer.
 *
 * The window steps by 4 in x.
 */
#include "include/elementwise.h"

kernel void cast(TYPED3(FROM, input), TYPED3(TO, output), EXTENT)
{
    UNARY(FROM, TO, CONVERT4(TO, x));
}
