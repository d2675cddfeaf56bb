/*
 * churn COUNT
 *
 * Builds and releases that many texts through libkiln, and as many programs of its own between
 * them. Prints how many bytes the heap grew over the second half, how many of its own programs had
 * the address of a released one, and how many of those libkiln took for that one.
 */
#include "tests/support/probe.h"

#include <assert.h>
#include <kiln/kiln.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long heap_bytes(void)
{
#ifdef __GLIBC__
    return (long)mallinfo2().uordblks;
#else
    return 0;
#endif
}

int main(int argc, char **argv)
{
    struct probe_device device;
    kiln_runtime *runtime;
    if (argc != 2 || probe_open(&device) ||
        kiln_open(&runtime, "", device.context, device.id, NULL, NULL))
        return 2;
    const long count = strtol(argv[1], NULL, 10);
    long halfway = 0, reused = 0, mistaken = 0;
    for (long i = 0; i < count; i++) {
        const char *text = i % 2
                               ? "kernel void k(global int *out) { out[0] = N; }"
                               : "constant char c[] = __TIME__; kernel void k(global int *out) {}";
        char options[32];
        snprintf(options, sizeof options, "-DN=%ld", i);
        cl_program program;
        const kiln_report *report;
        assert(!kiln_build_program(&program, runtime, text, options, NULL));
        assert(!kiln_get_report(&report, runtime, program, NULL) &&
               !strcmp(report->options, options));
        const uintptr_t address = (uintptr_t)program;
        clReleaseProgram(program);

        program = clCreateProgramWithSource(device.context, 1, &text, NULL, NULL);
        assert(!clBuildProgram(program, 0, NULL, "-DN=-1", NULL, NULL));
        reused += (uintptr_t)program == address;
        mistaken += kiln_get_report(&report, runtime, program, NULL) != KILN_ERROR_NOT_FOUND;
        clReleaseProgram(program);
        if (i == count / 2)
            halfway = heap_bytes();
    }
    printf("%ld %ld %ld\n", heap_bytes() - halfway, reused, mistaken);
    kiln_close(runtime);
    probe_close(&device);
    return 0;
}
