#include "runtime/layer/devices.h"

#include "runtime/layer/entry.h"

bool kiln_device_ids_has(struct kiln_device_ids ids, cl_device_id device)
{
    for (size_t i = 0; i < ids.count; i++)
        if (ids.items[i] == device)
            return true;
    return false;
}

struct kiln_device_ids kiln_program_devices(cl_program program, struct kiln_arena *arena)
{
    size_t size = 0;
    cl_device_id *ids;
    if (kiln_next.clGetProgramInfo(program, CL_PROGRAM_DEVICES, 0, NULL, &size) ||
        !(ids = kiln_arena_array(arena, size, 1)) ||
        kiln_next.clGetProgramInfo(program, CL_PROGRAM_DEVICES, size, ids, NULL))
        return (struct kiln_device_ids){0};
    return (struct kiln_device_ids){ids, size / sizeof *ids};
}

/*
 * PoCL lists the parent wherever it was given a sub-device, and takes either. NULL if the driver
 * does not take this device for the program.
 */
static cl_device_id program_device(struct kiln_device_ids all, cl_program program,
                                   cl_device_id device)
{
    cl_build_status status;
    if (device && !kiln_device_ids_has(all, device) &&
        kiln_next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status,
                                        &status, NULL))
        return NULL;
    while (device && !kiln_device_ids_has(all, device))
        if (kiln_next.clGetDeviceInfo(device, CL_DEVICE_PARENT_DEVICE, sizeof device, &device,
                                      NULL))
            return NULL;
    return device;
}

struct kiln_device_ids kiln_build_devices(cl_program program, cl_uint count,
                                          const cl_device_id *list, struct kiln_arena *arena)
{
    const struct kiln_device_ids all = kiln_program_devices(program, arena), none = {0};
    if (!count || !list)
        return count || list ? none : all;
    struct kiln_device_ids named = {kiln_arena_array(arena, count, sizeof *list), 0};
    for (cl_uint i = 0; named.items && i < count; i++) {
        cl_device_id device = program_device(all, program, list[i]);
        if (!device)
            return none;
        if (!kiln_device_ids_has(named, device))
            named.items[named.count++] = device;
    }
    return named;
}

struct kiln_device_ids kiln_context_devices(cl_context context, struct kiln_arena *arena)
{
    size_t size = 0;
    cl_device_id *ids;
    if (kiln_next.clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &size) ||
        !(ids = kiln_arena_array(arena, size, 1)) ||
        kiln_next.clGetContextInfo(context, CL_CONTEXT_DEVICES, size, ids, NULL))
        return (struct kiln_device_ids){0};
    return (struct kiln_device_ids){ids, size / sizeof *ids};
}

cl_build_status kiln_build_status(cl_program program, cl_device_id device)
{
    cl_build_status status;
    return kiln_next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status,
                                           &status, NULL)
               ? CL_BUILD_NONE
               : status;
}

void *kiln_device_function(cl_device_id device, const char *name)
{
    cl_platform_id platform;
    if (kiln_next.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL))
        return NULL;
    return kiln_next.clGetExtensionFunctionAddressForPlatform(platform, name);
}
