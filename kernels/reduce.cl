/*
 * The SUM, MEAN, MIN or MAX (OP) of T along one axis. The window is the input's, and steps over the
 * whole of that axis at once. The output has size 1 there.
 *
 * reduce_x needs a local size of 64 x 1. reduce_y steps by 1 in x, and takes any.
 */
#define SUM_TYPE WIDE(T)
#include "include/rows.h"

#define FOLD_MEAN FOLD_SUM
#define HOW PASTE(FOLD_, OP)

#define AVERAGES_MEAN 1
#if !PASTE(AVERAGES_, OP)
#define FINISH(total, length) CONVERT(T, total)
#elif IS_FLOAT(T)
#define FINISH(total, length) CONVERT(T, (total) / (length))
#else
#define FINISH(total, length) CONVERT(T, (float)(total) / (length))
#endif

/* Folding in the first element twice changes no minimum or maximum. */
static inline SUM_TYPE neutral(view line)
{
    return HOW == FOLD_SUM ? 0 : AT(T, line, 0, 0, 0);
}

ROW_KERNEL void reduce_x(TYPED3(T, input), TYPED3(T, output), EXTENT)
{
    local SUM_TYPE scratch[LANES];
    view row = ROW(input);
    SUM_TYPE total = neutral(row);
    FOR_ROW (x)
        total = FOLD(HOW, total, (SUM_TYPE)AT(T, row, x, 0, 0));
    total = fold_group(HOW, scratch, total);
    if (get_local_id(0) == 0)
        AT(T, ROW(output), 0, 0, 0) = FINISH(total, width);
}

kernel void reduce_y(TYPED3(T, input), TYPED3(T, output), EXTENT)
{
    if (OUTSIDE(1) || get_global_id(1) > 0)
        return;
    view column = ITEM(input);
    SUM_TYPE total = neutral(column);
    for (uint y = 0; y < height; y++)
        total = FOLD(HOW, total, (SUM_TYPE)AT(T, column, 0, y, 0));
    AT(T, ITEM(output), 0, 0, 0) = FINISH(total, height);
}
