/*
 * Binomial blurs of T, with a border of 1 and of 2. Integers round halves up.
 *
 * The window steps by 4 in x. The border is read from around the input: give a view, a padded
 * tensor, or a window that leaves the rim out.
 */
#include "include/stencil.h"

#if IS_FLOAT(T)
#define DIVIDED(sum, bits) CONVERT4(T, (sum) / (1 << (bits)))
#else
#define DIVIDED(sum, bits) CONVERT4(T, ((sum) + (1 << (bits)) / 2) >> (bits))
#endif

kernel void gaussian3x3(TYPED3(T, input), TYPED3(T, output), EXTENT)
{
    if (OUTSIDE(4))
        return;
    uint count = up_to_4(0, width);
    view in = ITEM(input);
    wide4 sum = smooth3(in, 0, -1, 1, 0, count) + 2 * smooth3(in, 0, 0, 1, 0, count) +
                smooth3(in, 0, 1, 1, 0, count);
    STORE4(T, ITEM(output), count, DIVIDED(sum, 4));
}

constant int binomial5[5] = {1, 4, 6, 4, 1};

kernel void gaussian5x5(TYPED3(T, input), TYPED3(T, output), EXTENT)
{
    if (OUTSIDE(4))
        return;
    uint count = up_to_4(0, width);
    wide4 sum = 0;
    for (int y = 0; y < 5; y++)
        for (int x = 0; x < 5; x++)
            sum += (WIDE(T))(binomial5[x] * binomial5[y]) *
                   neighbours(ITEM(input), x - 2, y - 2, count);
    STORE4(T, ITEM(output), count, DIVIDED(sum, 8));
}
