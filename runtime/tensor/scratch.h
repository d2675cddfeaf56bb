/* Runs a launch on copies of its buffers, each time from the same contents. */
#ifndef KILN_TENSOR_SCRATCH_H
#define KILN_TENSOR_SCRATCH_H

#include "runtime/tensor/profile.h"

/* A launch whose kernel has all its arguments set. */
struct kiln_trial {
    cl_command_queue queue; /* whose work fills the buffers; it is only waited for */
    cl_kernel kernel;
    const struct kiln_profile *profile;
    const cl_mem *buffers; /* one for each argument, NULL where that is not a buffer */
    cl_uint dimensions;
    const size_t *offset; /* or NULL */
    struct kiln_grid grid;
};

struct kiln_copy {
    cl_mem original, buffer;
    size_t size;
    struct kiln_key expected; /* its contents after the default launch */
    bool written;             /* so it must be restored before the next launch */
};

struct kiln_scratch {
    const struct kiln_trial *trial;
    cl_command_queue queue;
    struct {
        struct kiln_copy *items;
        size_t count;
    } copies;
};

/* Points the kernel at copies, and runs the default launch. Close it after a failure too. */
kiln_status kiln_scratch_open(struct kiln_scratch *out, const struct kiln_trial *trial,
                              kiln_error **error);

/* Points the kernel at the original buffers again. */
kiln_status kiln_scratch_close(struct kiln_scratch *scratch, kiln_error **error);

/* Whether the driver takes this local size, and every buffer ends as with the default one. */
kiln_status kiln_scratch_check(bool *same, struct kiln_scratch *scratch, struct kiln_size local,
                               kiln_error **error);

/* The time of one launch on the device. */
kiln_status kiln_scratch_time(uint64_t *nanoseconds, const struct kiln_scratch *scratch,
                              struct kiln_size local, kiln_error **error);

#endif
