/* Seeing to it that a target's agenda has a background job. */
#ifndef KILN_RUNTIME_LAYER_LEARN_JOBS_H
#define KILN_RUNTIME_LAYER_LEARN_JOBS_H

#include "cache/local/local.h"
#include "runtime/opencl/target.h"

/* What starts one target's job. It lasts as long as the process. */
struct kiln_job;

/*
 * The first call for a target notes the driver and the environment, so make it on a thread of the
 * program's: another could meet its setenv(). NULL when memory runs out.
 */
struct kiln_job *kiln_job_for(const struct kiln_device *device, const struct kiln_local *local);

/* Starts it, unless it is running or cannot be. */
void kiln_job_ensure(struct kiln_job *job);

#endif
