/*
 * NVIDIA's binary is PTX text, which the driver compiles again on load. It also accepts a cubin,
 * though that is undocumented, so the PTX stays as the spare.
 *
 * The best cubin is the one that the source build itself made: it is the same code, whatever the
 * options. One linked anew lists every function that was not inlined as a kernel, and such a binary
 * fails its check.
 */
#include "compiler/drivers/nvidia.h"

#include "compiler/drivers/driver.h"

#include <stdlib.h>

static void prepare(void)
{
    unsetenv("CUDA_CACHE_DISABLE");
}

static void finish(struct reply *reply, struct session *session, const struct request *request,
                   struct kiln_arena *arena)
{
    struct kiln_bytes cubin = {0};
    const char *problem =
        nvidia_take_cubin(&cubin, reply->binary, session->cache, arena)
            ? NULL
            : nvidia_link_cubin(&cubin, reply->binary, request->options, session->device.id, arena);
    if (problem) {
        reply->entry.note = FORMAT(arena, "kept as PTX: %s", problem);
        return;
    }
    reply->spare = reply->binary;
    reply->binary = cubin;
    reply->entry.state = KILN_ENTRY_FINISHED;
}

const struct driver driver_nvidia = {
    .finishing = "cubins, with the PTX as fallback",
    .revision = 1,
    .prepare = prepare,
    .why_not_shared = nvidia_why_not_shared,
    .finish = finish,
};
