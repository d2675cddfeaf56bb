#include "compiler/drivers/pocl_shape.h"

#include "compiler/drivers/driver.h"
#include "compiler/launch/data.h"

#include <inttypes.h>

static uint64_t extent(const struct kiln_range *range, uint32_t dimension)
{
    return dimension < range->dimensions ? range->values[dimension] : 1;
}

const char *pocl_shape_name(const struct kiln_launch *launch, struct kiln_arena *arena)
{
    const struct kiln_range *local = &launch->local;
    const uint64_t *offset = launch->offset.values;
    const uint64_t large = kiln_traits[KILN_DRIVER_POCL].large_grid;
    /* As pocl_cmd_max_grid_dim_width() has it: the third dimension counts as its local size
     * squared. */
    const bool small = extent(&launch->global, 0) < large && extent(&launch->global, 1) < large &&
                       extent(local, 2) * extent(local, 2) < large;
    return FORMAT(arena, "%" PRIu64 "-%" PRIu64 "-%" PRIu64 "%s%s", extent(local, 0),
                  extent(local, 1), extent(local, 2),
                  offset[0] | offset[1] | offset[2] ? "" : "-goffs0", small ? "-smallgrid" : "");
}

/* PoCL's choice depends on the global size and the cores, not on the kernel, so a probe can ask. */
struct probe {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem answer;
};

/*
 * The probe is finished like any program, so that asking compiles nothing. It has its own context,
 * whose locks PoCL's threads may still hold when the worker forks to bake.
 */
static bool make_probe(struct probe *probe, struct session *session)
{
    static const char source[] =
        "kernel void probe(global ulong *size) {\n"
        "    if (!(get_global_id(0) | get_global_id(1) | get_global_id(2)))\n"
        "        for (uint i = 0; i < 3; i++) size[i] = get_local_size(i);\n"
        "}\n";
    const struct request request = {.options = "", .unit = kiln_unit_of_text(source, "")};
    struct reply reply = {0};
    serve_compile(&reply, session, &request, &session->arena);
    cl_device_id device = session->device.id;
    cl_context context = kiln_loader.clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    if (!context || !reply.binary.size)
        return false;
    cl_int code;
    cl_program program = kiln_build_binaries(&kiln_loader, context, 1, &device, &reply.binary.size,
                                             &reply.binary.data, "", &code);
    probe->queue = kiln_loader.clCreateCommandQueue(context, device, 0, NULL);
    probe->answer =
        kiln_loader.clCreateBuffer(context, CL_MEM_WRITE_ONLY, 3 * sizeof(cl_ulong), NULL, NULL);
    probe->kernel = program ? kiln_loader.clCreateKernel(program, "probe", NULL) : NULL;
    return probe->kernel &&
           !kiln_loader.clSetKernelArg(probe->kernel, 0, sizeof(cl_mem), &probe->answer);
}

static bool ask_local_size(struct kiln_launch *launch, struct session *session)
{
    static struct probe probe;
    if (!probe.kernel && !make_probe(&probe, session))
        return false;
    cl_ulong size[3];
    if (launch_enqueue(probe.queue, probe.kernel, &(struct kiln_launch){.global = launch->global},
                       NULL) ||
        kiln_loader.clEnqueueReadBuffer(probe.queue, probe.answer, CL_TRUE, 0, sizeof size, size, 0,
                                        NULL, NULL))
        return false;
    launch->local.dimensions = launch->global.dimensions;
    memcpy(launch->local.values, size, launch->local.dimensions * sizeof *size);
    return true;
}

const char *pocl_shape_complete(struct kiln_launch *launch, const struct kiln_kernel *kernel,
                                struct session *session)
{
    const struct kiln_range *required = &kernel->required_size;
    if (!launch->local.dimensions && required->dimensions) {
        launch->local.dimensions = launch->global.dimensions;
        memcpy(launch->local.values, required->values,
               launch->local.dimensions * sizeof *required->values);
    }
    if (!launch->local.dimensions && !ask_local_size(launch, session))
        return "PoCL does not accept its global size";

    size_t room = 0;
    kiln_loader.clGetDeviceInfo(session->device.id, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof room,
                                &room, NULL);
    for (uint32_t i = 0; i < 3; i++) {
        const uint64_t size = extent(&launch->local, i);
        if (required->dimensions && size != required->values[i])
            return "its local size is not the kernel's required one";
        if (!size || !(room = (size_t)(room / size)))
            return "its local size is too large for the device";
    }
    return NULL;
}
