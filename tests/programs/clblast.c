/*
 * Calls CLBlast's GEMM, GEMV, AXPY and DOT once each, checks them against plain C, and prints their
 * sums. CLBlast is opened at run time, so that this builds without it; exit 77 says it is absent.
 * An argument chooses the device, by part of its name.
 */
#include "tests/support/probe.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    N = 64,
    ROW_MAJOR = 101, /* as in CBLAS */
    NOT_TRANSPOSED = 111,
    SKIPPED = 77
};

#define VECTOR cl_mem, size_t, size_t /* buffer, offset, then increment or leading dimension */
#define QUEUE cl_command_queue *, cl_event *
typedef int gemm(int, int, int, size_t, size_t, size_t, float, VECTOR, VECTOR, float, VECTOR,
                 QUEUE);
typedef int gemv(int, int, size_t, size_t, float, VECTOR, VECTOR, float, VECTOR, QUEUE);
typedef int axpy(size_t, float, VECTOR, VECTOR, QUEUE);
typedef int dot(size_t, cl_mem, size_t, VECTOR, VECTOR, QUEUE);

static struct probe_device device;

/* Small whole numbers, whose sums are exact in any order. */
static float a[N * N], b[N * N], expected[N * N];

static void check(int result, const char *what)
{
    if (!result)
        return;
    fprintf(stderr, "%s failed: %d\n", what, result);
    exit(1);
}

static cl_mem upload(float *values)
{
    cl_int code;
    cl_mem buffer = clCreateBuffer(device.context, CL_MEM_COPY_HOST_PTR, sizeof a, values, &code);
    check(code, "clCreateBuffer");
    return buffer;
}

static void compare(const char *name, int result, cl_mem buffer, size_t count)
{
    static float got[N * N];
    double sum = 0;
    check(result, name);
    check(clEnqueueReadBuffer(device.queue, buffer, CL_TRUE, 0, sizeof got, got, 0, 0, 0), name);
    for (size_t i = 0; i < count; i++) {
        check(got[i] != expected[i], name);
        sum += got[i];
    }
    printf("%s %.0f\n", name, sum);
    clReleaseMemObject(buffer);
}

/* The first rows of `a` times `b`, which is taken to have that many columns. */
static void multiply(size_t rows, size_t columns)
{
    memset(expected, 0, sizeof expected);
    for (size_t i = 0; i < rows * columns; i++)
        for (size_t k = 0; k < N; k++)
            expected[i] += a[i / columns * N + k] * b[k * columns + i % columns];
}

static void call_routines(void *library, cl_mem x, cl_mem y)
{
    cl_command_queue *queue = &device.queue;
    cl_mem out = upload(b);
    multiply(N, N);
    compare("gemm",
            ((gemm *)dlsym(library, "CLBlastSgemm"))(ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, N,
                                                     N, N, 1, x, 0, N, y, 0, N, 0, out, 0, N, queue,
                                                     0),
            out, N * N);
    out = upload(b);
    multiply(N, 1);
    compare("gemv",
            ((gemv *)dlsym(library, "CLBlastSgemv"))(ROW_MAJOR, NOT_TRANSPOSED, N, N, 1, x, 0, N, y,
                                                     0, 1, 0, out, 0, 1, queue, NULL),
            out, N);
    out = upload(b);
    for (size_t i = 0; i < N * N; i++)
        expected[i] = 2 * a[i] + b[i];
    compare("axpy",
            ((axpy *)dlsym(library, "CLBlastSaxpy"))(N * N, 2, x, 0, 1, out, 0, 1, queue, 0), out,
            N * N);
    out = upload(b);
    multiply(1, 1);
    compare("dot", ((dot *)dlsym(library, "CLBlastSdot"))(N, out, 0, x, 0, 1, y, 0, 1, queue, NULL),
            out, 1);
}

int main(int argc, char **argv)
{
    void *library = dlopen("libclblast.so.1", RTLD_LAZY);
    if (!library) {
        puts("CLBlast is not installed");
        return SKIPPED;
    }
    for (int i = 0; i < N * N; i++)
        a[i] = (float)(i % 7), b[i] = (float)(i % 5 + 1);
    check(probe_open_named(&device, argc > 1 ? argv[1] : ""), "opening a device");
    cl_mem x = upload(a), y = upload(b);
    call_routines(library, x, y);
    clReleaseMemObject(x);
    clReleaseMemObject(y);
    probe_close(&device);
    return 0;
}
