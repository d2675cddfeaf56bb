/*
 * output = a b, for each plane. `a` has `height` rows of `terms` elements, and `b` has `terms` rows
 * of `width`. The window steps by 4 in x and in y.
 */
#include "include/gemm.h"

GEMM_KERNEL void gemm(TENSOR3(a), TENSOR3(b), TENSOR3(output), EXTENT, uint terms)
{
    local tiles staged;
    sum4 sums[4];
    multiply_block(sums, &staged, PLANE(a), 0, PLANE(b), 0, width, height, terms);
    for (uint row = 0; row < block_rows(width, height); row++)
        STORE4(T, moved(ITEM(output), 0, row, 0), up_to_4(0, width), CONVERT4(T, sums[row]));
}
