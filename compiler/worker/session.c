#include "compiler/worker/session.h"

#include "compiler/opencl_error.h"
#include "runtime/host/loader.h"

const char session_no_device[] = "the device has gone, or its driver has changed";

struct platforms session_platforms(struct kiln_arena *arena)
{
    cl_uint count = 0;
    if (kiln_loader_open(NULL) == KILN_OK)
        kiln_loader.clGetPlatformIDs(0, NULL, &count);
    cl_platform_id *ids = NEW(arena, cl_platform_id, count);
    if (!count || kiln_loader.clGetPlatformIDs(count, ids, NULL))
        return (struct platforms){0};
    return (struct platforms){ids, count};
}

/* A platform with no device is normal. */
struct found_devices session_find_devices(struct kiln_arena *arena)
{
    struct found_devices found = {0};
    const struct platforms platforms = session_platforms(arena);
    KILN_EACH (const cl_platform_id, platform, platforms) {
        cl_uint count = 0;
        if (kiln_loader.clGetDeviceIDs(*platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count) || !count)
            continue;
        cl_device_id *ids = NEW(arena, cl_device_id, count);
        if (kiln_loader.clGetDeviceIDs(*platform, CL_DEVICE_TYPE_ALL, count, ids, NULL))
            continue;
        for (cl_uint j = 0; j < count; j++) {
            struct kiln_device device;
            if (kiln_device_describe(&device, &kiln_loader, ids[j], arena, NULL) == KILN_OK)
                PUSH(arena, found, device);
        }
    }
    return found;
}

struct device session_describe(const struct kiln_device *found)
{
    struct device device = {.target = found->target,
                            .key = found->key,
                            .takes_il = kiln_device_takes_il(&kiln_loader, found->id),
                            .architecture = found->architecture,
                            .files = found->files,
                            .given_extensions = found->given_extensions};
    kiln_loader.clGetDeviceInfo(found->id, CL_DEVICE_TYPE, sizeof device.type, &device.type, NULL);
    kiln_loader.clGetDeviceInfo(found->id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof device.compute_units,
                                &device.compute_units, NULL);
    return device;
}

struct devices session_list_devices(struct kiln_arena *arena)
{
    struct devices devices = {0};
    const struct found_devices found = session_find_devices(arena);
    KILN_EACH (const struct kiln_device, one, found)
        PUSH(arena, devices, session_describe(one));
    return devices;
}

const char *session_start(struct session *session, const struct kiln_device *device,
                          cl_context_properties flag)
{
    cl_platform_id platform = NULL;
    kiln_loader.clGetDeviceInfo(device->id, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)platform, flag, 1, 0};
    cl_int code;
    session->device = *device;
    session->context = kiln_loader.clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
    return session->context ? NULL : opencl_problem("clCreateContext", code, &session->arena);
}

const char *session_open(struct session *session, struct kiln_key target)
{
    if (session->context)
        return NULL;
    const struct found_devices found = session_find_devices(&session->arena);
    KILN_EACH (const struct kiln_device, device, found)
        if (kiln_key_equal(device->key, target))
            return session_start(session, device, 0);
    return session_no_device;
}

const char *opencl_problem(const char *call, cl_int code, struct kiln_arena *arena)
{
    return FORMAT(arena, "%s failed with %s", call, format_opencl_error(code).text);
}
