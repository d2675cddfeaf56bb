/* Takes T from `a` where a uchar condition is not 0, and else from `b`. Any of them may broadcast.
 */
#include "include/elementwise.h"

kernel void where(TENSOR3(condition), TENSOR3(a), TENSOR3(b), TENSOR3(output), EXTENT)
{
    /* Converting the condition to T gives a mask whose lanes are as wide as those of T. */
    BINARY(T, T, select(b, a, CONVERT4(T, LOAD4(uchar, ITEM(condition), count)) != (T)0));
}
