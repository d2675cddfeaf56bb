/* A loader layer such as a user might have. It reports the calls that make a program. */
#include <CL/cl_layer.h>
#include <stdio.h>
#include <string.h>

static const cl_icd_dispatch *next;

static cl_int CL_API_CALL build(cl_program program, cl_uint count, const cl_device_id *devices,
                                const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                                void *user_data)
{
    fputs("traced: build\n", stderr);
    return next->clBuildProgram(program, count, devices, options, notify, user_data);
}

static cl_program CL_API_CALL from_binary(cl_context context, cl_uint count,
                                          const cl_device_id *devices, const size_t *sizes,
                                          const unsigned char **binaries, cl_int *statuses,
                                          cl_int *code)
{
    fputs("traced: binary\n", stderr);
    return next->clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses,
                                           code);
}

cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                  void *param_value, size_t *param_value_size_ret)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || param_value_size < sizeof version)
        return CL_INVALID_VALUE;
    memcpy(param_value, &version, sizeof version);
    if (param_value_size_ret)
        *param_value_size_ret = sizeof version;
    return CL_SUCCESS;
}

cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                               cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    static const cl_icd_dispatch hooks = {.clBuildProgram = build,
                                          .clCreateProgramWithBinary = from_binary};
    (void)num_entries;
    next = target_dispatch;
    *num_entries_ret = sizeof hooks / sizeof hooks.clBuildProgram;
    *layer_dispatch_ret = &hooks;
    return CL_SUCCESS;
}
