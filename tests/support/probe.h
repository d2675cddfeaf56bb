/* Running a probe: a kernel that takes one `global int *`, and writes the answer there. */
#ifndef KILN_TESTS_PROBE_H
#define KILN_TESTS_PROBE_H

#include <CL/cl.h>

struct probe_device {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
};

/* The first device of the first platform that has one. */
cl_int probe_open(struct probe_device *out);

/* The same among those whose first device has this text in its name. */
cl_int probe_open_named(struct probe_device *out, const char *name);

void probe_close(struct probe_device *device);

cl_int probe_run(cl_int *answer, const struct probe_device *device, cl_kernel kernel);

#endif
