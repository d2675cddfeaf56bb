/* Running a declared launch on test data. Each function returns an OpenCL code. */
#ifndef KILN_COMPILER_LAUNCH_DATA_H
#define KILN_COMPILER_LAUNCH_DATA_H

#include "cache/bundle/records.h"

#include <CL/cl.h>

/* The buffers of one launch. The data is the same in every process. */
struct launch_data {
    cl_command_queue queue;
    struct kiln_arguments arguments;
    cl_mem *buffers; /* one for each argument; NULL for those that are not buffers */
};

/* Makes the buffers and fills them. Release `out` after a failure too. */
cl_int launch_data_create(struct launch_data *out, cl_context context, cl_command_queue queue,
                          struct kiln_arguments arguments);
void launch_data_release(struct launch_data *data);

/* Fills the buffers again: floats from 0.25 up to 1.25, integers from 1 to 15. */
cl_int launch_data_reset(const struct launch_data *data);

cl_int launch_data_bind(const struct launch_data *data, cl_kernel kernel);

/* Waits for the queue, and hashes every buffer. */
cl_int launch_data_checksum(uint64_t *out, const struct launch_data *data);

/* Enqueues with the launch's sizes. `event` may be NULL. */
cl_int launch_enqueue(cl_command_queue queue, cl_kernel kernel, const struct kiln_launch *launch,
                      cl_event *event);

#endif
