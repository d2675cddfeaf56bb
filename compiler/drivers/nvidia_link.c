/* Making a cubin with the driver's own compiler, through libcuda. One from ptxas can crash. */
#include "compiler/drivers/nvidia.h"
#include "runtime/host/loader.h"

#include <CL/cl_ext.h>
#include <dlfcn.h>

/* The few parts of the CUDA driver API that are needed, so that no toolkit is. */
typedef struct cuda_context *cuda_context;
typedef struct cuda_link *cuda_link;

enum {
    CUDA_INPUT_PTX = 1,
    CUDA_ATTRIBUTE_COMPUTE_MODE = 20,
    CUDA_MODE_DEFAULT = 0,
    CUDA_ATTRIBUTE_PCI_BUS = 33,
    CUDA_ATTRIBUTE_PCI_DEVICE = 34,
    OPENCL_PCI_BUS = 0x4008, /* of cl_nv_device_attribute_query */
    OPENCL_PCI_SLOT = 0x4009
};

struct cuda {
    int (*cuInit)(unsigned flags);
    int (*cuDeviceGetCount)(int *count);
    int (*cuDeviceGet)(int *device, int ordinal);
    int (*cuDeviceGetUuid)(cl_uchar uuid[CL_UUID_SIZE_KHR], int device);
    int (*cuDeviceGetAttribute)(int *value, int attribute, int device);
    int (*cuDevicePrimaryCtxRetain)(cuda_context *context, int device);
    int (*cuCtxPushCurrent_v2)(cuda_context context);
    int (*cuCtxPopCurrent_v2)(cuda_context *context);
    int (*cuLinkCreate_v2)(unsigned count, int *options, void **values, cuda_link *link);
    int (*cuLinkAddData_v2)(cuda_link link, int type, const char *data, size_t size,
                            const char *name, unsigned count, int *options, void **values);
    int (*cuLinkComplete)(cuda_link link, const char **cubin, size_t *size);
    int (*cuLinkDestroy)(cuda_link link);
    cuda_context context;
};

static bool load_cuda(struct cuda *cuda)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
#define LOAD(name) (cuda->name = (__typeof__(cuda->name))dlsym(library, #name))
    return library && LOAD(cuInit) && LOAD(cuDeviceGetCount) && LOAD(cuDeviceGet) &&
           LOAD(cuDeviceGetUuid) && LOAD(cuDeviceGetAttribute) && LOAD(cuDevicePrimaryCtxRetain) &&
           LOAD(cuCtxPushCurrent_v2) && LOAD(cuCtxPopCurrent_v2) && LOAD(cuLinkCreate_v2) &&
           LOAD(cuLinkAddData_v2) && LOAD(cuLinkComplete) && LOAD(cuLinkDestroy) &&
           !cuda->cuInit(0);
#undef LOAD
}

/* By UUID, or on drivers too old to give OpenCL one, by PCI address. */
static bool same_device(const struct cuda *cuda, int device, cl_device_id id)
{
    cl_uchar uuid[CL_UUID_SIZE_KHR], wanted[CL_UUID_SIZE_KHR];
    if (!kiln_loader.clGetDeviceInfo(id, CL_DEVICE_UUID_KHR, sizeof wanted, wanted, NULL))
        return !cuda->cuDeviceGetUuid(uuid, device) && !memcmp(uuid, wanted, sizeof uuid);
    int bus, slot;
    cl_int wanted_bus, wanted_slot;
    return !kiln_loader.clGetDeviceInfo(id, OPENCL_PCI_BUS, sizeof wanted_bus, &wanted_bus, NULL) &&
           !kiln_loader.clGetDeviceInfo(id, OPENCL_PCI_SLOT, sizeof wanted_slot, &wanted_slot,
                                        NULL) &&
           !cuda->cuDeviceGetAttribute(&bus, CUDA_ATTRIBUTE_PCI_BUS, device) &&
           !cuda->cuDeviceGetAttribute(&slot, CUDA_ATTRIBUTE_PCI_DEVICE, device) &&
           bus == wanted_bus && slot == wanted_slot;
}

static const char *open_cuda(struct cuda *cuda, cl_device_id id)
{
    int count = 0;
    if (!load_cuda(cuda) || cuda->cuDeviceGetCount(&count))
        return "libcuda.so.1 cannot be loaded";
    for (int i = 0, device; i < count; i++)
        if (!cuda->cuDeviceGet(&device, i) && same_device(cuda, device, id))
            return cuda->cuDevicePrimaryCtxRetain(&cuda->context, device)
                       ? "CUDA gives no context for the device"
                       : NULL;
    return "CUDA does not list the device";
}

/* If CUDA knows the device by other numbers, every GPU that it lists must be shared. */
const char *nvidia_why_not_shared(cl_device_id id)
{
    static const char unknown[] = "libcuda.so.1 does not say whether the GPU is in exclusive mode";
    struct cuda cuda;
    int count = 0;
    if (!load_cuda(&cuda) || cuda.cuDeviceGetCount(&count) || !count)
        return unknown;
    const char *any = NULL;
    for (int i = 0, device, mode; i < count; i++) {
        if (cuda.cuDeviceGet(&device, i) ||
            cuda.cuDeviceGetAttribute(&mode, CUDA_ATTRIBUTE_COMPUTE_MODE, device))
            return unknown;
        const char *why = mode == CUDA_MODE_DEFAULT ? NULL : "the GPU is in exclusive mode";
        if (same_device(&cuda, device, id))
            return why;
        any = any ? any : why;
    }
    return any;
}

static const char *assemble(struct kiln_bytes *out, const struct cuda *cuda, struct kiln_bytes ptx,
                            struct kiln_arena *arena)
{
    const char *text = must(kiln_arena_text(arena, (const char *)ptx.data, ptx.size)),
               *cubin = NULL;
    cuda_link link = NULL;
    size_t size = 0;
    int result = cuda->cuCtxPushCurrent_v2(cuda->context);
    if (result)
        return "CUDA refuses its context";
    if (!(result = cuda->cuLinkCreate_v2(0, NULL, NULL, &link)) &&
        !(result = cuda->cuLinkAddData_v2(link, CUDA_INPUT_PTX, text, strlen(text) + 1, "kiln", 0,
                                          NULL, NULL)) &&
        !(result = cuda->cuLinkComplete(link, &cubin, &size)))
        *out = (struct kiln_bytes){must(kiln_arena_text(arena, cubin, size)), size};
    if (link)
        cuda->cuLinkDestroy(link);
    cuda->cuCtxPopCurrent_v2(NULL);
    return result ? FORMAT(arena, "CUDA fails to assemble it, with error %d", result) : NULL;
}

/* These act when PTX is compiled, so only the driver's own second stage honours them. */
static bool needs_ptx(const char *options, struct kiln_arena *arena)
{
    const char *words = FORMAT(arena, " %s ", options);
    return strstr(words, " -cl-nv-") || strstr(words, " -cl-opt-disable ") ||
           strstr(words, " -g ") || strstr(words, " -nv-");
}

const char *nvidia_link_cubin(struct kiln_bytes *out, struct kiln_bytes ptx, const char *options,
                              cl_device_id device, struct kiln_arena *arena)
{
    static struct cuda cuda;
    if (needs_ptx(options, arena))
        return "one of its options acts only when the driver itself assembles the PTX";
    const char *problem = cuda.context ? NULL : open_cuda(&cuda, device);
    return problem ? problem : assemble(out, &cuda, ptx, arena);
}
