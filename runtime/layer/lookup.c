#include "runtime/layer/lookup.h"

#include "cache/arena.h"
#include "cache/buffer.h"

#include <dlfcn.h>
#include <link.h>

#define CALL(name, required)                             \
    {                                                    \
#name, offsetof(cl_icd_dispatch, name), required \
    }

static const struct {
    const char *name;
    uint16_t offset;
    bool required;
} calls[] = {
    CALL(clBuildProgram, true),
    CALL(clCloneKernel, false),
    CALL(clCompileProgram, true),
    CALL(clCreateBuffer, true),
    CALL(clCreateBufferWithProperties, false),
    CALL(clCreateContext, true),
    CALL(clCreateContextFromType, true),
    CALL(clCreateKernel, true),
    CALL(clCreateKernelsInProgram, true),
    CALL(clCreateProgramWithBinary, true),
    CALL(clCreateProgramWithIL, false),
    CALL(clCreateProgramWithSource, true),
    CALL(clCreateSubBuffer, true),
    CALL(clEnqueueNDRangeKernel, true),
    CALL(clEnqueueTask, true),
    CALL(clGetCommandQueueInfo, true),
    CALL(clGetContextInfo, true),
    CALL(clGetDeviceIDs, true),
    CALL(clGetDeviceInfo, true),
    CALL(clGetExtensionFunctionAddressForPlatform, true),
    CALL(clGetKernelArgInfo, true),
    CALL(clGetKernelInfo, true),
    CALL(clGetKernelWorkGroupInfo, true),
    CALL(clGetMemObjectInfo, true),
    CALL(clGetPlatformIDs, true),
    CALL(clGetPlatformInfo, true),
    CALL(clGetProgramBuildInfo, true),
    CALL(clGetProgramInfo, true),
    CALL(clLinkProgram, true),
    CALL(clReleaseKernel, true),
    CALL(clReleaseProgram, true),
    CALL(clRetainKernel, true),
    CALL(clRetainProgram, true),
    CALL(clSetKernelArg, true),
    CALL(clSetKernelArgSVMPointer, false),
    CALL(clSetMemObjectDestructorCallback, true),
};

static int add_name(struct dl_phdr_info *object, size_t size, void *names)
{
    (void)size;
    if (object->dlpi_name && *object->dlpi_name)
        kiln_buffer_add(names, object->dlpi_name, strlen(object->dlpi_name) + 1);
    return 0;
}

/*
 * A loader that came with a plug-in, such as a Python module, is not in the global scope, and may
 * have any name. It is the first object with a function that no module exports: drivers come later.
 */
static void *open_loader(void)
{
    struct kiln_buffer names = {0};
    dl_iterate_phdr(add_name, &names);
    void *loader = NULL;
    for (size_t at = 0; !loader && at < names.size;) {
        const char *name = (const char *)names.data + at;
        at += strlen(name) + 1;
        void *object = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
        if (!object)
            continue;
        Dl_info owner;
        const void *function = dlsym(object, "clGetPlatformIDs");
        if (function && dladdr(function, &owner))
            loader = dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
        dlclose(object);
    }
    kiln_buffer_release(&names);
    return loader;
}

bool kiln_lookup_loader(cl_icd_dispatch *out)
{
    void *loader = open_loader(); /* stays open, as its functions are kept */
    bool complete = true;
    for (size_t i = 0; i < KILN_COUNT(calls); i++) {
        void *function = dlsym(RTLD_NEXT, calls[i].name);
        if (!function && loader)
            function = dlsym(loader, calls[i].name);
        memcpy((char *)out + calls[i].offset, &function, sizeof function);
        complete &= function || !calls[i].required;
    }
    dlerror(); /* the program must not find Kiln's failed look-ups there */
    return complete;
}
