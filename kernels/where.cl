/*
 * Takes T from `a` where a uchar condition is not 0, and else from `b`. Any of them may broadcast.
 *
 * The window steps by 4 in x.
 */
#include "include/elementwise.h"

kernel void where(TYPED3(uchar, condition), TYPED3(BITS(T), a), TYPED3(BITS(T), b),
                  TYPED3(BITS(T), output), EXTENT)
{
    /* Converting the condition to T gives a mask whose lanes are as wide as those of T. */
    BINARY(T, T, select(b, a, CONVERT4(T, LOAD4(uchar, ITEM(condition), count)) != (T)0));
}
