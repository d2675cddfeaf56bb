/* Seeing to it that a target's work queue has a background job. */
#ifndef KILN_RUNTIME_LAYER_LEARN_JOBS_H
#define KILN_RUNTIME_LAYER_LEARN_JOBS_H

#include "runtime/core/local/folder.h"
#include "runtime/core/opencl/target.h"

/*
 * Starts the job for the device's target, unless it is running or the program would notice. The
 * work queue then waits for another program's job, or for `kiln cache finish`.
 */
void kiln_job_ensure(const struct kiln_device *device, const struct kiln_local *local,
                     const char *purpose);

#endif
