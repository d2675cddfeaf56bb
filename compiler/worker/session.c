#include "compiler/worker/session.h"

struct found {
    struct kiln_device *items;
    size_t count;
};

/* A platform with no device is normal, and so is a loader with no platform. */
static struct found find_all(struct kiln_arena *arena)
{
    struct found found = {0};
    cl_uint platform_count = 0;
    if (kiln_loader_open(NULL) == KILN_OK)
        kiln_loader.clGetPlatformIDs(0, NULL, &platform_count);
    cl_platform_id *platforms = NEW(arena, cl_platform_id, platform_count);
    if (!platform_count || kiln_loader.clGetPlatformIDs(platform_count, platforms, NULL))
        return found;
    for (cl_uint i = 0; i < platform_count; i++) {
        cl_uint count = 0;
        if (kiln_loader.clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 0, NULL, &count) || !count)
            continue;
        cl_device_id *ids = NEW(arena, cl_device_id, count);
        if (kiln_loader.clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, count, ids, NULL))
            continue;
        for (cl_uint j = 0; j < count; j++) {
            struct kiln_device device;
            if (kiln_device_describe(&device, &kiln_loader, ids[j], arena, NULL) == KILN_OK)
                PUSH(arena, found, device);
        }
    }
    return found;
}

struct devices session_list_devices(struct kiln_arena *arena)
{
    struct devices devices = {0};
    const struct found found = find_all(arena);
    KILN_EACH (const struct kiln_device, one, found) {
        struct device device = {.target = one->target,
                                .key = one->key,
                                .takes_il = kiln_device_takes_il(&kiln_loader, one->id)};
        kiln_loader.clGetDeviceInfo(one->id, CL_DEVICE_TYPE, sizeof device.type, &device.type,
                                    NULL);
        kiln_loader.clGetDeviceInfo(one->id, CL_DEVICE_MAX_COMPUTE_UNITS,
                                    sizeof device.compute_units, &device.compute_units, NULL);
        PUSH(arena, devices, device);
    }
    return devices;
}

const char *session_open(struct session *session, struct kiln_key target)
{
    if (session->context)
        return NULL;
    const struct found found = find_all(&session->arena);
    KILN_EACH (const struct kiln_device, device, found) {
        if (!kiln_key_equal(device->key, target))
            continue;
        cl_platform_id platform = NULL;
        kiln_loader.clGetDeviceInfo(device->id, CL_DEVICE_PLATFORM, sizeof platform, &platform,
                                    NULL);
        const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                    (cl_context_properties)platform, 0};
        cl_int code;
        session->device = *device;
        session->context =
            kiln_loader.clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
        return session->context ? NULL : opencl_problem("clCreateContext", code, &session->arena);
    }
    return "the device has gone, or its driver has changed";
}

const char *opencl_problem(const char *call, cl_int code, struct kiln_arena *arena)
{
    return FORMAT(arena, "%s failed with OpenCL error %d", call, (int)code);
}
