/* A benchmark ends at its first failure. */
#ifndef KILN_TESTS_BENCH_REQUIRE_H
#define KILN_TESTS_BENCH_REQUIRE_H

#include "cache/fail.h"
#include "compiler/print.h"

#include <stdlib.h>

static kiln_error *error;

static inline void require(kiln_status status)
{
    if (status != KILN_OK)
        exit(print_error(error));
}

/* For what returns NULL, or else a problem. */
static inline void require_no(const char *problem)
{
    if (problem && *problem)
        require(KILN_FAIL(&error, KILN_ERROR_OPENCL, "%s", problem));
}

#endif
