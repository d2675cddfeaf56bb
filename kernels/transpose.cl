/*
 * Swaps x and y in each plane of T. A tile in local memory lets both sides run along rows.
 *
 * The window steps by 1, and the local size must be 16 x 16. The kernel walks `input`.
 */
#include "include/tensor.h"

#define SIDE 16

kernel __attribute__((reqd_work_group_size(SIDE, SIDE, 1))) void
transpose(TYPED3(BITS(T), input), TYPED3(BITS(T), output), EXTENT)
{
    local T tile[SIDE][SIDE + 1]; /* the spare column spreads a column over the memory banks */
    uint lane_x = get_local_id(0), lane_y = get_local_id(1);
    uint x = get_group_id(1) * SIDE + lane_x, y = get_group_id(0) * SIDE + lane_y;

    if (x < height && y < width)
        tile[lane_y][lane_x] = AT(T, PLANE(input), x, y, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!OUTSIDE(1))
        AT(T, ITEM(output), 0, 0, 0) = tile[lane_x][lane_y];
}
