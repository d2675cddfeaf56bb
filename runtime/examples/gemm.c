/*
 * Multiplies two matrices with the `gemm` kernel of a bundle built from kernels/, and checks it.
 *
 *     cc gemm.c $(pkg-config --cflags --libs kiln) -o gemm
 *     ./gemm kernels.kiln [SIZE]
 */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    TILE = 16, /* work-items along each side of a work-group */
    BLOCK = 4  /* results along each side of a work-item's share */
};

static void check(cl_int code, const char *what)
{
    if (code == CL_SUCCESS)
        return;
    fprintf(stderr, "gemm: %s failed with OpenCL error %d\n", what, (int)code);
    exit(EXIT_FAILURE);
}

static cl_device_id first_device(void)
{
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16 && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    check(device ? CL_SUCCESS : CL_DEVICE_NOT_FOUND, "finding a device");
    return device;
}

/* This is all that Kiln asks of a program. The kernel outlives the runtime. */
static cl_kernel load_kernel(const char *bundle, cl_context context, cl_device_id device)
{
    kiln_runtime *runtime;
    kiln_error *error;
    cl_kernel kernel;
    if (kiln_open(&runtime, bundle, context, device, NULL, &error) != KILN_OK ||
        kiln_create_kernel(&kernel, runtime, "gemm", "-DT=float -DTILE=16", &error) != KILN_OK) {
        fprintf(stderr, "gemm: %s\n%s", kiln_error_message(error), kiln_error_log(error));
        exit(EXIT_FAILURE);
    }
    kiln_stats stats = KILN_STATS_INIT;
    kiln_get_stats(&stats, runtime, NULL);
    printf("gemm came from %s\n", stats.from_source ? "source" : "a binary");
    kiln_close(runtime);
    return kernel;
}

/* A matrix is a buffer, a stride and a step in bytes for each of three dimensions, and an offset.
 */
static void bind_matrix(cl_kernel kernel, cl_uint *index, cl_mem buffer, cl_uint size)
{
    const cl_uint item = sizeof(float), row = item * size, plane = row * size;
    const cl_uint layout[] = {item, item * BLOCK, row, row * BLOCK, plane, plane, 0};
    check(clSetKernelArg(kernel, (*index)++, sizeof buffer, &buffer), "clSetKernelArg");
    for (size_t i = 0; i < sizeof layout / sizeof *layout; i++)
        check(clSetKernelArg(kernel, (*index)++, sizeof *layout, &layout[i]), "clSetKernelArg");
}

/* `matrices` holds a, b and room for their product. */
static void multiply(float *matrices, cl_uint size, cl_kernel kernel, cl_context context,
                     cl_command_queue queue)
{
    const size_t count = (size_t)size * size;
    cl_mem buffers[3];
    cl_uint index = 0;
    for (size_t i = 0; i < 3; i++) {
        cl_int code;
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(float),
                                    matrices + i * count, &code);
        check(code, "clCreateBuffer");
        bind_matrix(kernel, &index, buffers[i], size);
    }
    const cl_uint extents[] = {size, size, 1, size};
    for (size_t i = 0; i < 4; i++)
        check(clSetKernelArg(kernel, index++, sizeof *extents, &extents[i]), "clSetKernelArg");

    const size_t groups = (size + TILE * BLOCK - 1) / (TILE * BLOCK);
    const size_t global[] = {groups * TILE, groups * TILE}, local[] = {TILE, TILE};
    check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL),
          "the launch");
    check(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, count * sizeof(float),
                              matrices + 2 * count, 0, NULL, NULL),
          "clEnqueueReadBuffer");
    for (size_t i = 0; i < 3; i++)
        clReleaseMemObject(buffers[i]);
}

/* The inputs are small whole numbers, so the product is exact. */
static size_t count_wrong(const float *a, const float *b, const float *product, size_t size)
{
    size_t wrong = 0;
    for (size_t i = 0; i < size * size; i++) {
        float sum = 0;
        for (size_t k = 0; k < size; k++)
            sum += a[i / size * size + k] * b[k * size + i % size];
        wrong += product[i] != sum;
    }
    return wrong;
}

int main(int argc, char **argv)
{
    const unsigned long size = argc > 2 ? strtoul(argv[2], NULL, 10) : 128;
    if (argc < 2 || argc > 3 || size < 1 || size > 4096) {
        fputs("usage: gemm BUNDLE [SIZE, from 1 to 4096]\n", stderr);
        return 2;
    }
    cl_int code;
    cl_device_id device = first_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    check(code, "clCreateContext");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
    check(code, "clCreateCommandQueue");
    cl_kernel kernel = load_kernel(argv[1], context, device);

    const size_t count = size * size;
    float *matrices = calloc(3 * count, sizeof *matrices);
    check(matrices ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "calloc");
    for (size_t i = 0; i < 2 * count; i++)
        matrices[i] = (float)(i * 7 % 11) - 4;
    multiply(matrices, (cl_uint)size, kernel, context, queue);
    const size_t wrong = count_wrong(matrices, matrices + count, matrices + 2 * count, size);
    printf("%zu of %zu results are right\n", count - wrong, count);

    free(matrices);
    clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
