/*
 * chosen BUNDLE KERNEL OPTIONS QUESTION...
 *
 * Creates a kernel through libkiln, and prints on one line what tuning chose for it:
 *   size=GLOBAL  its tuned local size, or "none"
 *   macro=NAME   the value of a macro, or "none"
 *   launch=N     a declared launch in one dimension, as GLOBAL/LOCAL, or "none"
 *   origin       "bundle", "cache" or "source"
 */
#include "tests/support/probe.h"

#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct probe_device device;
static kiln_runtime *runtime;
static cl_kernel kernel;
static kiln_error *error;

static kiln_status print_size(size_t global)
{
    size_t local;
    const kiln_status status = kiln_get_tuned_size(&local, runtime, kernel, 1, &global, NULL);
    if (status == KILN_OK)
        printf("%zu", local);
    return status;
}

static kiln_status print_macro(const char *name)
{
    char *value;
    const kiln_status status = kiln_get_macro(&value, runtime, kernel, name, NULL);
    fputs(value ? value : "", stdout);
    kiln_free(value);
    return status;
}

static kiln_status print_launch(size_t index)
{
    kiln_launch_sizes sizes;
    const kiln_status status = kiln_get_launch(&sizes, runtime, kernel, index, NULL);
    if (status == KILN_OK)
        printf("%zu/%zu", sizes.global[0], sizes.local[0]);
    return status;
}

static kiln_status print_origin(void)
{
    kiln_stats stats = KILN_STATS_INIT;
    const kiln_status status = kiln_get_stats(&stats, runtime, NULL);
    fputs(stats.from_bundle ? "bundle" : stats.from_cache ? "cache" : "source", stdout);
    return status;
}

static kiln_status answer(const char *question)
{
    if (!strncmp(question, "macro=", 6))
        return print_macro(question + 6);
    if (!strncmp(question, "launch=", 7))
        return print_launch(strtoul(question + 7, NULL, 10));
    if (!strcmp(question, "origin"))
        return print_origin();
    if (!strncmp(question, "size=", 5))
        return print_size(strtoul(question + 5, NULL, 10));
    return KILN_ERROR_ARGUMENT;
}

int main(int argc, char **argv)
{
    if (argc < 5 || probe_open(&device)) {
        fputs("chosen: wrong usage, or no device\n", stderr);
        return 2;
    }
    kiln_status status = kiln_open(&runtime, argv[1], device.context, device.id, NULL, &error);
    if (status == KILN_OK)
        status = kiln_create_kernel(&kernel, runtime, argv[2], argv[3], &error);
    for (int i = 4; status == KILN_OK && i < argc; i++) {
        if ((status = answer(argv[i])) == KILN_ERROR_NOT_FOUND) {
            fputs("none", stdout);
            status = KILN_OK;
        }
        putchar(i + 1 < argc ? ' ' : '\n');
    }
    if (status != KILN_OK)
        fprintf(stderr, "chosen: %s: %s\n", kiln_status_text(status), kiln_error_message(error));
    if (kernel)
        clReleaseKernel(kernel);
    kiln_error_free(error);
    kiln_close(runtime);
    probe_close(&device);
    return status != KILN_OK;
}
