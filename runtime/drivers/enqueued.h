/* A launch that a driver has taken, as its `watch_launches` trait reports it. */
#ifndef KILN_RUNTIME_DRIVERS_ENQUEUED_H
#define KILN_RUNTIME_DRIVERS_ENQUEUED_H

#include <CL/cl_icd.h>
#include <stdint.h>

struct kiln_enqueued {
    cl_kernel kernel;
    cl_uint dimensions;
    const size_t *offset, *global, *local; /* as the program gave them */
    uint64_t hash;                         /* of their values */
};

typedef void kiln_launch_watcher(const struct kiln_enqueued *launch);

#endif
