/* Summing up repeated measurements. */
#ifndef KILN_COMPILER_BENCH_STATISTICS_H
#define KILN_COMPILER_BENCH_STATISTICS_H

#include <stddef.h>

struct spread {
    double least, median, most;
};

/* Sorts the values, of which there is at least one. */
struct spread spread_of(double *values, size_t count);

#endif
