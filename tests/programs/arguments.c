/* Launches kernels with each kind of argument that can be replayed, and two that cannot. */
#include "tests/support/probe.h"

static const char *source =
    "kernel void plain(global int *whole, global int *part, local int *scratch, int small,\n"
    "                  long large, global int *none) {}\n"
    "kernel void cloned(global int *whole, long large) {}\n"
    "kernel void sampled(sampler_t sampler) {}\n";

int main(void)
{
    struct probe_device device;
    if (probe_open(&device))
        return 1;
    cl_program program = clCreateProgramWithSource(device.context, 1, &source, NULL, NULL);
    cl_int failed = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel plain = clCreateKernel(program, "plain", NULL);
    cl_kernel sampled = clCreateKernel(program, "sampled", NULL);
    cl_mem whole = clCreateBufferWithProperties(device.context, NULL, 0, 96, NULL, NULL);
    cl_mem part =
        clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 32}, NULL);
    cl_sampler sampler =
        clCreateSampler(device.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, NULL);

    failed |= clSetKernelArg(plain, 0, sizeof whole, &whole);
    failed |= clSetKernelArg(plain, 1, sizeof part, &part);
    failed |= clSetKernelArg(plain, 2, 48, NULL);
    failed |= clSetKernelArg(plain, 3, sizeof(cl_int), &(cl_int){6});
    failed |= clSetKernelArg(plain, 3, sizeof(cl_int), &(cl_int){7});
    failed |= clSetKernelArg(plain, 4, sizeof(cl_long), &(cl_long){0x5eecd00dfeedf00d});
    failed |= clSetKernelArg(plain, 5, sizeof(cl_mem), &(cl_mem){NULL});
    failed |= clEnqueueNDRangeKernel(device.queue, plain, 2, NULL, (size_t[]){4, 2}, NULL, 0, 0, 0);
    /* Not `plain`: PoCL 3.1 cannot clone null or padded arguments. */
    cl_kernel model = clCreateKernel(program, "cloned", NULL);
    failed |= clSetKernelArg(model, 0, sizeof whole, &whole);
    failed |= clSetKernelArg(model, 1, sizeof(cl_long), &(cl_long){9});
    cl_kernel clone = clCloneKernel(model, NULL);
    clReleaseKernel(model);
    failed |= clEnqueueNDRangeKernel(device.queue, clone, 1, NULL, (size_t[]){3}, NULL, 0, 0, 0);
    void *shared = clSVMAlloc(device.context, CL_MEM_READ_WRITE, 16, 0);
    failed |= clSetKernelArgSVMPointer(clone, 0, shared);
    failed |= clEnqueueNDRangeKernel(device.queue, clone, 1, NULL, (size_t[]){5}, NULL, 0, 0, 0);
    failed |= clSetKernelArg(sampled, 0, sizeof sampler, &sampler);
    failed |= clEnqueueTask(device.queue, sampled, 0, NULL, NULL);
    failed |= clFinish(device.queue);

    clSVMFree(device.context, shared);
    clReleaseKernel(clone);
    clReleaseSampler(sampler);
    clReleaseMemObject(part);
    clReleaseMemObject(whole);
    clReleaseKernel(sampled);
    clReleaseKernel(plain);
    clReleaseProgram(program);
    probe_close(&device);
    return failed != 0;
}
