/*
 * check-kernels BUNDLE DEVICE [PROGRAM]
 *
 * Checks every kernel of every variant in a bundle against its reference, on the first device whose
 * platform or device name contains DEVICE. PROGRAM picks the programs whose names contain it.
 * Without it, candidates for tuned macros are checked only if the bundle has their binaries.
 *
 * Each kernel runs on five sizes, as a whole tensor, as a view and as the corner of a padded
 * tensor. Every byte outside the output must stay as it was. A kernel with no reference fails. NaNs
 * and infinities are not among the inputs.
 *
 * Set KILN_STRICT=1 to check the bundle's binaries, or KILN_DISABLE=1 to check its source. Under
 * `oclgrind --data-races`, an invalid access shows on standard error and not in the exit status.
 */
#include "cache/bundle/bundle.h"
#include "tests/kernels/references.h"

#include <stdio.h>
#include <stdlib.h>

/* Rows that end in each lane of a vector; one work-group, several, and an exact fit; a batch. */
static const struct xyzw sizes[] = {
    {1, 1, 1, 1}, {37, 19, 5, 1}, {6, 3, 2, 3}, {131, 67, 1, 1}, {64, 4, 7, 1}};
static const char *const layout_names[LAYOUT_COUNT] = {"whole", "view",
                                                       "corner of a padded tensor"};

static kiln_error *error;

struct checker {
    kiln_context *context;
    kiln_runtime *runtime;
    const char *extensions;
    struct kiln_arena arena;
    unsigned variants, skipped, kernels, failed;
};

static cl_device_id find_device(const char *text)
{
    cl_platform_id platforms[16];
    cl_uint platform_count = 0;
    clGetPlatformIDs(KILN_COUNT(platforms), platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count && p < KILN_COUNT(platforms); p++) {
        cl_device_id devices[16];
        cl_uint count = 0;
        char platform[256] = "", name[256] = "";
        clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof platform, platform, NULL);
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, KILN_COUNT(devices), devices, &count);
        for (cl_uint d = 0; d < count && d < KILN_COUNT(devices); d++) {
            clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
            if (strcasestr(platform, text) || strcasestr(name, text)) {
                printf("device: %s, %s\n", platform, name);
                return devices[d];
            }
        }
    }
    fprintf(stderr, "check-kernels: no platform or device name contains \"%s\"\n", text);
    exit(1);
}

static const struct reference *find_reference(const char *kernel)
{
    const struct reference *const lists[] = {elementwise_references, row_references,
                                             layer_references, movement_references,
                                             image_references};
    for (size_t i = 0; i < KILN_COUNT(lists); i++)
        for (const struct reference *reference = lists[i]; reference->kernel; reference++)
            if (!strcmp(reference->kernel, kernel))
                return reference;
    return NULL;
}

/* Stops at the first test run that fails. */
static bool run_test_runs(const struct test_run *model, const struct reference *reference,
                          const struct kiln_variant *variant)
{
    bool passed = true;
    for (unsigned number = 0; passed && number < KILN_COUNT(sizes) * LAYOUT_COUNT; number++) {
        struct test_run test = *model;
        test.number = number;
        test.random[1] = (unsigned short)(number + 1);
        test.size = sizes[number / LAYOUT_COUNT];
        test.layout = number % LAYOUT_COUNT;
        reference->check(&test);
        passed = !test.failure;
        if (!passed)
            printf("FAIL %s [%s], %ld x %ld x %ld x %ld, %s: %s\n", test.kernel, variant->options,
                   test.size.x, test.size.y, test.size.z, test.size.w, layout_names[test.layout],
                   test.failure);
        test_run_end(&test);
    }
    return passed;
}

static bool check_kernel(struct checker *checker, const struct kiln_variant *variant,
                         const char *name)
{
    const struct reference *reference = find_reference(name);
    if (!reference) {
        printf("FAIL %s [%s]: no reference for this kernel\n", name, variant->options);
        return false;
    }
    struct kiln_build_options options;
    struct test_run model = {.context = checker->context, .kernel = name, .options = &options};
    const char *full_name = kiln_arena_format(&checker->arena, "%s:%s", variant->program, name);
    must(kiln_options_parse(&options, variant->options, &checker->arena, &error), &error);
    must(kiln_op_create(&model.op, checker->context, full_name, variant->options, &error), &error);
    bool passed = run_test_runs(&model, reference, variant);
    kiln_op_release(model.op);
    return passed;
}

/* The driver names the kernels, so one that the manifest leaves out is checked too. */
static void check_variant(struct checker *checker, const struct kiln_variant *variant)
{
    KILN_EACH (const char *, extension, variant->required_extensions)
        if (!strstr(checker->extensions, *extension)) {
            printf("skip %s [%s]: no %s\n", variant->program, variant->options, *extension);
            checker->skipped++;
            return;
        }

    cl_program program;
    char names[1024] = "", *rest = names;
    must(kiln_get_program(&program, checker->runtime, variant->program, variant->options, &error),
         &error);
    clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof names, names, NULL);
    clReleaseProgram(program);
    checker->variants++;
    while (rest) {
        checker->kernels++;
        checker->failed += !check_kernel(checker, variant, strsep(&rest, ";"));
    }
}

static bool has_binary(const struct kiln_bundle *bundle, const struct kiln_variant *variant)
{
    struct kiln_blob target, binary;
    for (uint64_t i = 0; i < kiln_bundle_count(bundle, KILN_TARGETS); i++) {
        must(kiln_bundle_row(&target, bundle, KILN_TARGETS, i, &error), &error);
        if (!kiln_bundle_find(&binary, bundle, KILN_BINARIES,
                              kiln_entry_key(variant->key, target.key), NULL))
            return true;
    }
    return false;
}

static void check_bundle(struct checker *checker, const char *path, const char *programs)
{
    struct kiln_bundle *bundle;
    must(kiln_bundle_open(&bundle, path, &error), &error);
    for (uint64_t i = 0; i < kiln_bundle_count(bundle, KILN_VARIANTS); i++) {
        struct kiln_variant variant;
        must(kiln_bundle_variant_at(&variant, bundle, i, &checker->arena, &error), &error);
        if (*programs ? strstr(variant.program, programs) != NULL
                      : !variant.candidate || has_binary(bundle, &variant))
            check_variant(checker, &variant);
    }
    kiln_bundle_close(bundle);
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc > 4) {
        fputs("usage: check-kernels BUNDLE DEVICE [PROGRAM]\n", stderr);
        return 2;
    }
    setlinebuf(stdout);
    static char extensions[16384];
    struct checker checker = {.extensions = extensions};
    kiln_context_options options = KILN_CONTEXT_OPTIONS_INIT;
    options.device = find_device(argv[2]);
    clGetDeviceInfo(options.device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL);
    must(kiln_context_create(&checker.context, argv[1], &options, &error), &error);
    must(kiln_context_get_runtime(&checker.runtime, checker.context, &error), &error);

    check_bundle(&checker, argv[1], argc > 3 ? argv[3] : "");

    kiln_stats stats = KILN_STATS_INIT;
    must(kiln_get_stats(&stats, checker.runtime, &error), &error);
    printf("%u variants (%u from the bundle, %u from source), %u skipped; %u kernels, %u failed\n",
           checker.variants, (unsigned)stats.from_bundle, (unsigned)stats.from_source,
           checker.skipped, checker.kernels, checker.failed);
    kiln_context_release(checker.context);
    kiln_arena_release(&checker.arena);
    return checker.failed || !checker.variants;
}
