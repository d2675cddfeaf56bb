/*
 * by_name BUNDLE (PROGRAM OPTIONS)...
 *
 * Asks libkiln for each program and for its kernel `probe`, and prints the answer. It is linked
 * with none of cache/source/: each way into that folder ends the process here, with status 9.
 */
#include "cache/source/prepare.h"
#include "cache/source/replay.h"
#include "tests/support/probe.h"

#include <kiln/kiln.h>
#include <stdio.h>
#include <unistd.h>

static _Noreturn void needed(const char *function)
{
    fprintf(stderr, "by_name: %s was called\n", function);
    _exit(9);
}

/* For source text. */
kiln_status kiln_flatten_text_with(struct kiln_flat_source *out, struct kiln_bytes text,
                                   const struct kiln_build_options *options,
                                   struct kiln_embedded_headers embedded, struct kiln_arena *arena,
                                   kiln_error **error)
{
    (void)out, (void)text, (void)options, (void)embedded, (void)arena, (void)error;
    needed(__func__);
}

/* These three are for a kernel path. */
kiln_status kiln_flatten(struct kiln_flat_source *out, const struct kiln_flatten_input *input,
                         struct kiln_arena *arena, kiln_error **error)
{
    (void)out, (void)input, (void)arena, (void)error;
    needed(__func__);
}

// NOLINTNEXTLINE(readability-non-const-parameter): it has the real one's prototype
kiln_status kiln_replays(bool *out, struct kiln_flatten_input input,
                         const struct kiln_source_keys *keys, kiln_error **error)
{
    (void)out, (void)input, (void)keys, (void)error;
    needed(__func__);
}

kiln_status kiln_header_open(struct kiln_header **out, struct kiln_headers *headers,
                             struct kiln_place place, kiln_error **error)
{
    (void)out, (void)headers, (void)place, (void)error;
    needed(__func__);
}

/* For a program whose record is not prepared. */
const char *kiln_source_for_driver(struct kiln_bytes flattened, const char *options,
                                   struct kiln_arena *arena)
{
    (void)flattened, (void)options, (void)arena;
    needed(__func__);
}

static kiln_status ask(kiln_runtime *runtime, const struct probe_device *device, const char *name,
                       const char *options, kiln_error **error)
{
    char kernel_name[PATH_MAX];
    cl_program program;
    cl_kernel kernel;
    cl_int answer;
    snprintf(kernel_name, sizeof kernel_name, "%s:probe", name);
    kiln_status status = kiln_get_program(&program, runtime, name, options, error);
    if (status != KILN_OK)
        return status;
    clReleaseProgram(program);
    if ((status = kiln_create_kernel(&kernel, runtime, kernel_name, options, error)) != KILN_OK)
        return status;
    if (probe_run(&answer, device, kernel))
        status = KILN_ERROR_OPENCL;
    else
        printf("%d\n", answer);
    clReleaseKernel(kernel);
    return status;
}

int main(int argc, char **argv)
{
    struct probe_device device;
    if (argc < 2 || argc % 2 || probe_open(&device)) {
        fputs("by_name: wrong usage, or no device\n", stderr);
        return 2;
    }
    kiln_runtime *runtime = NULL;
    kiln_error *error = NULL;
    kiln_status status = kiln_open(&runtime, argv[1], device.context, device.id, NULL, &error);
    for (int i = 2; status == KILN_OK && i < argc; i += 2)
        status = ask(runtime, &device, argv[i], argv[i + 1], &error);
    if (status != KILN_OK)
        fprintf(stderr, "by_name: %s\n%s\n", kiln_error_message(error), kiln_error_log(error));
    kiln_error_free(error);
    kiln_close(runtime);
    probe_close(&device);
    return status != KILN_OK;
}
