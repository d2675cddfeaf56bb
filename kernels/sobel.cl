/*
 * The Sobel gradients of T along x and y, with a border of 1. Those of uchar are short.
 *
 * The window steps by 4 in x. The border is read from around the input: give a view, a padded
 * tensor, or a window that leaves the rim out.
 */
#include "include/stencil.h"

#if IS_FLOAT(T)
#define GRADIENT T
#else
#define GRADIENT short
#endif

kernel void sobel3x3(TYPED3(T, input), TYPED3(GRADIENT, dx), EXTENT, TYPED3(GRADIENT, dy))
{
    if (OUTSIDE(4))
        return;
    uint count = up_to_4(0, width);
    view in = ITEM(input);
    wide4 across = smooth3(in, 1, 0, 0, 1, count) - smooth3(in, -1, 0, 0, 1, count);
    wide4 down = smooth3(in, 0, 1, 1, 0, count) - smooth3(in, 0, -1, 1, 0, count);
    STORE4(GRADIENT, ITEM(dx), count, CONVERT4(GRADIENT, across));
    STORE4(GRADIENT, ITEM(dy), count, CONVERT4(GRADIENT, down));
}
