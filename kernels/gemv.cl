/*
 * output = matrix vector + bias on floating-point T: a fully connected layer. The window is the
 * matrix's. `vector` has an element for each x and `bias` for each y; the output has size 1 in x.
 *
 * The window steps by a whole row, and the local size must be 64 x 1. The kernel walks `vector` and
 * `bias`.
 */
#define SUM_TYPE WIDE(T)
#include "include/rows.h"

ROW_KERNEL void gemv(TYPED3(T, matrix), TYPED3(T, output), EXTENT, TYPED1(T, vector),
                     TYPED1(T, bias))
{
    local SUM_TYPE scratch[LANES];
    view row = ROW(matrix);
    SUM_TYPE sum = 0;
    FOR_ROW (x)
        sum += (SUM_TYPE)AT(T, row, x, 0, 0) * AT1(T, vector, x);
    sum = fold_group(FOLD_SUM, scratch, sum);
    if (get_local_id(0) == 0)
        AT(T, ROW(output), 0, 0, 0) = sum + AT1(T, bias, get_global_id(1));
}
