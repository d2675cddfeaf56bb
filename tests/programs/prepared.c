/*
 * prepared HOW [BUNDLE]: calls kiln_prepare_driver(), then makes a context.
 *
 *     first     before anything else
 *     memory    the same, with the bundle in memory
 *     late      after its first OpenCL call
 *     threaded  while it has another thread
 *     never     not at all
 *     type      not at all, and makes the context from a type
 *
 * It prints what its children would see in CUDA_CACHE_PATH.
 */
#include "cache/file.h"
#include "tests/support/probe.h"

#include <kiln/kiln.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *idle(void *unused)
{
    pause();
    return unused;
}

static kiln_status prepare_from_memory(const char *path, kiln_error **error)
{
    struct kiln_arena arena = {0};
    struct kiln_bytes bundle;
    kiln_status status = kiln_file_read(&bundle, path, &arena, error);
    if (status == KILN_OK)
        status = kiln_prepare_driver_memory(bundle.data, bundle.size, error);
    kiln_arena_release(&arena);
    return status;
}

static kiln_status prepare(const char *how, const char *path, kiln_error **error)
{
    cl_uint platforms;
    pthread_t thread;
    if (!strcmp(how, "never") || !strcmp(how, "type"))
        return KILN_OK;
    if (!strcmp(how, "memory"))
        return prepare_from_memory(path, error);
    if (!strcmp(how, "late"))
        clGetPlatformIDs(0, NULL, &platforms);
    if (!strcmp(how, "threaded") && !pthread_create(&thread, NULL, idle, NULL))
        pthread_detach(thread);
    return kiln_prepare_driver(path, error);
}

int main(int argc, char **argv)
{
    kiln_error *error = NULL;
    if (argc < 2 || prepare(argv[1], argv[2], &error) != KILN_OK) {
        fprintf(stderr, "%s\n", kiln_error_message(error));
        kiln_error_free(error);
        return 1;
    }
    struct probe_device device = {0};
    cl_int code;
    if (!strcmp(argv[1], "type"))
        device.context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, &code);
    else
        code = probe_open(&device);
    probe_close(&device);
    const char *cache = getenv("CUDA_CACHE_PATH");
    puts(cache ? cache : "unset");
    return code != CL_SUCCESS;
}
