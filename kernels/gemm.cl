/*
 * output = a b, for each plane. `a` has `height` rows of `terms` elements, and `b` has `terms` rows
 * of `width`. The window steps by STEP_X and STEP_Y, which are 4 unless they are defined.
 *
 * The local size must be TILE x TILE, and the kernel walks `a` and `b`. It is fastest where rows
 * are dense and start at multiples of four elements. include/gemm.h explains the macros. With just
 * -DT=float the tuner chooses them: read TILE, STEP_X and STEP_Y with kiln_get_macro().
 */
#include "include/gemm.h"

GEMM_KERNEL void gemm(TYPED3(T, a), TYPED3(T, b), TYPED3(T, output), EXTENT, uint terms)
{
    local tiles staged;
    block sums;
    multiply_block(&sums, &staged, PLANE(a), 0, PLANE(b), 0, width, height, terms);
#pragma unroll 1
    for (uint i = 0; i < BLOCK_FOURS; i++) {
        uint2 at = place_of_four(i);
        if (at.x < width && at.y < height)
            STORE4(T, moved(PLANE(output), at.x, at.y, 0), min(4u, width - at.x),
                   CONVERT4(T, sums.fours[i]));
    }
}
