/* A file of its own, so that the layer links with no reference to the loader. */
#include "runtime/loader.h"

const cl_icd_dispatch kiln_loader = {
    .clGetPlatformIDs = clGetPlatformIDs,
    .clGetPlatformInfo = clGetPlatformInfo,
    .clGetDeviceIDs = clGetDeviceIDs,
    .clGetDeviceInfo = clGetDeviceInfo,
    .clCreateProgramWithSource = clCreateProgramWithSource,
    .clCreateProgramWithBinary = clCreateProgramWithBinary,
    .clCreateProgramWithIL = clCreateProgramWithIL,
    .clSetProgramSpecializationConstant = clSetProgramSpecializationConstant,
    .clGetExtensionFunctionAddressForPlatform = clGetExtensionFunctionAddressForPlatform,
    .clCompileProgram = clCompileProgram,
    .clLinkProgram = clLinkProgram,
    .clRetainProgram = clRetainProgram,
    .clReleaseProgram = clReleaseProgram,
    .clBuildProgram = clBuildProgram,
    .clGetProgramInfo = clGetProgramInfo,
    .clGetProgramBuildInfo = clGetProgramBuildInfo,
    .clCreateKernel = clCreateKernel,
    .clCreateKernelsInProgram = clCreateKernelsInProgram,
    .clReleaseKernel = clReleaseKernel,
    .clGetKernelInfo = clGetKernelInfo,
    .clGetKernelArgInfo = clGetKernelArgInfo,
    .clGetKernelWorkGroupInfo = clGetKernelWorkGroupInfo,
};
