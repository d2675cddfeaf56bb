/* A plug-in that holds libkiln. The programs that it hands out outlive it. */
#include "tests/support/builder.h"

#include <kiln/kiln.h>

static kiln_runtime *runtime;

static cl_program build(const struct probe_device *device, const char *source, const char *options)
{
    if (!runtime && kiln_open(&runtime, NULL, device->context, device->id, NULL, NULL) != KILN_OK)
        kiln_open(&runtime, "", device->context, device->id, NULL, NULL);
    cl_program program;
    kiln_build_program(&program, runtime, source, options, NULL);
    return program;
}

static void close_runtime(void)
{
    kiln_close(runtime);
    runtime = NULL;
}

const struct builder builder = {build, close_runtime};
