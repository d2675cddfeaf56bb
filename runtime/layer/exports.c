/* The calls that both modules export for LD_PRELOAD. */
#include "runtime/layer/entry.h"

KILN_EXPORT_CREATE(cl_program, clCreateProgramWithSource,
                   (cl_context context, cl_uint count, const char **strings, const size_t *lengths,
                    cl_int *errcode_ret),
                   (context, count, strings, lengths, errcode_ret))
KILN_EXPORT_CREATE(cl_program, clCreateProgramWithBinary,
                   (cl_context context, cl_uint num_devices, const cl_device_id *device_list,
                    const size_t *lengths, const unsigned char **binaries, cl_int *binary_status,
                    cl_int *errcode_ret),
                   (context, num_devices, device_list, lengths, binaries, binary_status,
                    errcode_ret))
KILN_EXPORT_CREATE(cl_program, clCreateProgramWithIL,
                   (cl_context context, const void *il, size_t length, cl_int *errcode_ret),
                   (context, il, length, errcode_ret))
KILN_EXPORT_CALL(clSetProgramSpecializationConstant,
                 (cl_program program, cl_uint spec_id, size_t spec_size, const void *spec_value),
                 (program, spec_id, spec_size, spec_value))
KILN_EXPORT(void *, NULL, clGetExtensionFunctionAddressForPlatform,
            (cl_platform_id platform, const char *func_name), (platform, func_name))
KILN_EXPORT_CALL(clRetainProgram, (cl_program program), (program))
KILN_EXPORT_CALL(clReleaseProgram, (cl_program program), (program))
KILN_EXPORT_CALL(clBuildProgram,
                 (cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                  const char *options, kiln_build_callback pfn_notify, void *user_data),
                 (program, num_devices, device_list, options, pfn_notify, user_data))
KILN_EXPORT_CALL(clCompileProgram,
                 (cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                  const char *options, cl_uint num_input_headers, const cl_program *input_headers,
                  const char **header_include_names, kiln_build_callback pfn_notify,
                  void *user_data),
                 (program, num_devices, device_list, options, num_input_headers, input_headers,
                  header_include_names, pfn_notify, user_data))
KILN_EXPORT_CREATE(cl_program, clLinkProgram,
                   (cl_context context, cl_uint num_devices, const cl_device_id *device_list,
                    const char *options, cl_uint num_input_programs,
                    const cl_program *input_programs, kiln_build_callback pfn_notify,
                    void *user_data, cl_int *errcode_ret),
                   (context, num_devices, device_list, options, num_input_programs, input_programs,
                    pfn_notify, user_data, errcode_ret))

KILN_EXPORT_CREATE(cl_kernel, clCreateKernel,
                   (cl_program program, const char *kernel_name, cl_int *errcode_ret),
                   (program, kernel_name, errcode_ret))
KILN_EXPORT_CALL(clCreateKernelsInProgram,
                 (cl_program program, cl_uint num_kernels, cl_kernel *kernels,
                  cl_uint *num_kernels_ret),
                 (program, num_kernels, kernels, num_kernels_ret))
KILN_EXPORT_CREATE(cl_kernel, clCloneKernel, (cl_kernel source_kernel, cl_int *errcode_ret),
                   (source_kernel, errcode_ret))
KILN_EXPORT_CALL(clRetainKernel, (cl_kernel kernel), (kernel))
KILN_EXPORT_CALL(clReleaseKernel, (cl_kernel kernel), (kernel))
