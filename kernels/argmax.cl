/*
 * The x of the greatest or least T in each row, as an int. The first wins a tie. The output has
 * size 1 in x.
 *
 * The window is the input's, and steps by a whole row. The local size must be 64 x 1.
 */
#define SUM_TYPE WIDE(T)
#include "include/rows.h"

/* Each lane finds the best of its elements. Of those that hold the row's best, the first wins. */
EXPANDED void find_best(enum fold how, view row, uint width, view out, local SUM_TYPE *scratch,
                        local uint *winner)
{
    SUM_TYPE best = AT(T, row, 0, 0, 0);
    uint place = 0;
    FOR_ROW (x) {
        SUM_TYPE value = AT(T, row, x, 0, 0);
        if (how == FOLD_MAX ? value > best : value < best) {
            best = value;
            place = x;
        }
    }
    if (get_local_id(0) == 0)
        *winner = width - 1;
    SUM_TYPE overall = fold_group(how, scratch, best);
    if (!(best < overall || best > overall))
        atomic_min(winner, place);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        AT(int, out, 0, 0, 0) = *winner;
}

ROW_KERNEL void argmax(TYPED3(T, input), TYPED3(int, output), EXTENT)
{
    local SUM_TYPE scratch[LANES];
    local uint winner;
    find_best(FOLD_MAX, ROW(input), width, ROW(output), scratch, &winner);
}

ROW_KERNEL void argmin(TYPED3(T, input), TYPED3(int, output), EXTENT)
{
    local SUM_TYPE scratch[LANES];
    local uint winner;
    find_best(FOLD_MIN, ROW(input), width, ROW(output), scratch, &winner);
}
