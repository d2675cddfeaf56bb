#include "compiler/bench/statistics.h"

#include <stdlib.h>

static int compare(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

struct spread spread_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return (struct spread){values[0], (values[(count - 1) / 2] + values[count / 2]) / 2,
                           values[count - 1]};
}
