/* Inside a worker: the buffers on which every candidate runs its form of one launch. */
#ifndef KILN_COMPILER_TUNE_TESTBED_H
#define KILN_COMPILER_TUNE_TESTBED_H

#include "compiler/launch/data.h"

#include <kiln/error.h>

/* A kernel, and how a candidate launches it. */
struct attempt {
    cl_kernel kernel;
    const struct kiln_launch *launch;
};

struct testbed {
    struct launch_data data; /* each buffer has a margin after it, to show a write past its end */
    struct kiln_arguments declared;
    struct contents *contents; /* one for each argument */
    double tolerance;
    struct kiln_arena *arena;
};

/* With `guess`, buffers of zeros hold test data of the kernel's types. Close it after a failure. */
kiln_status testbed_open(struct testbed *out, cl_context context, cl_command_queue queue,
                         struct attempt standard, bool guess, double tolerance,
                         struct kiln_arena *arena, kiln_error **error);
void testbed_close(struct testbed *bed);

/* Whether another launch is of the same kernel and takes the same buffers. */
bool testbed_fits(const struct kiln_launch *standard, const struct kiln_launch *other);

/*
 * Makes ordinary or rough test data, and runs the default on it: that result is expected from now
 * on. Sets `*telling` if it could not be mistaken for no work, or for one value everywhere.
 */
kiln_status testbed_expect(bool *telling, struct testbed *bed, struct attempt standard, bool rough,
                           kiln_error **error);

/* Runs on that data. Sets `*difference` to a clause that says where the result differs, or NULL. */
kiln_status testbed_check(const char **difference, struct testbed *bed, struct attempt attempt,
                          kiln_error **error);

/* The time of one run on that data, on the device. */
kiln_status testbed_time(uint64_t *nanoseconds, struct testbed *bed, struct attempt attempt,
                         kiln_error **error);

#endif
