/*
 * The tiled matrix product. A work-group of TILE x TILE work-items stages TILE terms of each sum in
 * local memory at a time, and each work-item keeps a block of 4 x 4 sums in registers.
 */
#ifndef KILN_GEMM_H
#define KILN_GEMM_H

#include "tensor.h"

#define GEMM_KERNEL kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))

typedef VEC4(WIDE(T)) sum4;

typedef struct {
    sum4 a[TILE][TILE]; /* [work-item's y][term]: four rows */
    sum4 b[TILE][TILE]; /* [term][work-item's x]: four columns */
} tiles;

/*
 * Computes this work-item's block of (a - a_zero)(b - b_zero), one row to each of `sums`.
 * Work-items past the edge must call it too, since they load for the others.
 */
static inline void multiply_block(sum4 sums[4], local tiles *staged, view a, WIDE(T) a_zero, view b,
                                  WIDE(T) b_zero, uint width, uint height, uint terms)
{
    uint lane_x = get_local_id(0), lane_y = get_local_id(1);
    uint x = get_global_id(0) * 4, y = get_global_id(1) * 4;
    sum4 row0 = 0, row1 = 0, row2 = 0, row3 = 0;

    for (uint first = 0; first < terms; first += TILE) {
        sum4 from_a = 0, from_b = 0;
        if (y < height && first + lane_x < terms) {
            global uchar *at = moved(a, first + lane_x, y, 0).at;
            from_a = CONVERT4(WIDE(T), GATHER(T)(at, a.stride_y, up_to_4(1, height))) - a_zero;
        }
        if (x < width && first + lane_y < terms) {
            view at = moved(b, x, first + lane_y, 0);
            from_b = CONVERT4(WIDE(T), LOAD4(T, at, up_to_4(0, width))) - b_zero;
        }
        staged->a[lane_y][lane_x] = from_a;
        staged->b[lane_y][lane_x] = from_b;
        barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
        for (uint k = 0; k < TILE; k++) {
            sum4 column = staged->a[lane_y][k], row = staged->b[k][lane_x];
            row0 += column.s0 * row;
            row1 += column.s1 * row;
            row2 += column.s2 * row;
            row3 += column.s3 * row;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    sums[0] = row0;
    sums[1] = row1;
    sums[2] = row2;
    sums[3] = row3;
}

/* How many rows of this work-item's block lie inside the output: 0 to 4. */
static inline uint block_rows(uint width, uint height)
{
    return get_global_id(0) * 4 < width && get_global_id(1) * 4 < height ? up_to_4(1, height) : 0;
}

#endif
