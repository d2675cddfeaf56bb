#include "runtime/tensor/tuner.h"

#include "runtime/tensor/candidates.h"
#include "runtime/tensor/race.h"

static kiln_status name_device(struct kiln_tuning *tuning, cl_device_id device,
                               struct kiln_arena *arena, kiln_error **error)
{
    cl_platform_id platform;
    size_t platform_size, device_size;
    cl_int code;
    if ((code = clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL)) ||
        (code = clGetDeviceInfo(device, CL_DEVICE_NAME, 0, NULL, &device_size)) ||
        (code = clGetPlatformInfo(platform, CL_PLATFORM_NAME, 0, NULL, &platform_size)))
        return KILN_FAIL_OPENCL(error, code, "asking for the device's name");
    char *platform_name = kiln_arena_array(arena, platform_size + 1, 1);
    char *device_name = kiln_arena_array(arena, device_size + 1, 1);
    if (!platform_name || !device_name)
        return KILN_FAIL_MEMORY(error);
    if ((code = clGetDeviceInfo(device, CL_DEVICE_NAME, device_size, device_name, NULL)) ||
        (code = clGetPlatformInfo(platform, CL_PLATFORM_NAME, platform_size, platform_name, NULL)))
        return KILN_FAIL_OPENCL(error, code, "asking for the device's name");
    tuning->platform_name = platform_name;
    tuning->device_name = device_name;
    return KILN_OK;
}

kiln_status kiln_result_begin(struct kiln_result *out, kiln_runtime *runtime, cl_device_id device,
                              cl_kernel kernel, const char *kernel_name, struct kiln_size global,
                              struct kiln_arena *arena, kiln_error **error)
{
    *out = (struct kiln_result){
        .tuning = {.kernel = kernel_name,
                   .global = kiln_size_to_range(global, kiln_size_dimensions(global))}};
    cl_program program;
    const cl_int code = clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
    if (code != CL_SUCCESS)
        return KILN_FAIL_OPENCL(error, code, "clGetKernelInfo");
    const kiln_report *report;
    if (kiln_get_report(&report, runtime, program, NULL) != KILN_OK ||
        !kiln_key_from_text(&out->tuning.variant, report->key))
        return KILN_ERROR_NOT_FOUND;
    const kiln_status status = name_device(&out->tuning, device, arena, error);
    if (status != KILN_OK)
        return status;
    out->note = kiln_arena_format(arena, "%s%s%s", report->program,
                                  *report->program && *report->options ? " " : "", report->options);
    return out->note && kiln_tuning_key(&out->key, &out->tuning) ? KILN_OK
                                                                 : KILN_FAIL_MEMORY(error);
}

struct search {
    struct kiln_stopwatch stopwatch;
    struct kiln_scratch scratch;
    struct kiln_sizes sizes;
};

static kiln_status time_size(uint64_t *nanoseconds, struct kiln_stopwatch *stopwatch,
                             size_t entrant, kiln_error **error)
{
    const struct search *search = (const struct search *)stopwatch;
    return kiln_scratch_time(nanoseconds, &search->scratch, search->sizes.items[entrant], error);
}

/* This launch of each size is also its warm-up, in which a driver may compile for it. */
static kiln_status keep_faithful_sizes(struct search *search, kiln_error **error)
{
    struct kiln_sizes *sizes = &search->sizes;
    size_t kept = 1;
    for (size_t i = 1; i < sizes->count; i++) {
        bool same;
        const kiln_status status =
            kiln_scratch_check(&same, &search->scratch, sizes->items[i], error);
        if (status != KILN_OK)
            return status;
        if (same)
            sizes->items[kept++] = sizes->items[i];
    }
    sizes->count = kept;
    return KILN_OK;
}

kiln_status kiln_tune(struct kiln_result *result, const struct kiln_trial *trial,
                      kiln_tuning_level level, kiln_error **error)
{
    struct kiln_arena arena = {0};
    struct search search = {.stopwatch = {time_size}};
    struct kiln_verdict verdict;
    kiln_status status = kiln_scratch_open(&search.scratch, trial, error);
    if (status == KILN_OK &&
        !kiln_list_candidates(&search.sizes, trial->profile, &trial->grid, level, &arena))
        status = KILN_FAIL_MEMORY(error);
    if (status == KILN_OK)
        status = keep_faithful_sizes(&search, error);
    if (status == KILN_OK)
        status = kiln_race(&verdict, &search.stopwatch, search.sizes.count, level, error);
    if (status == KILN_OK) {
        result->tuning.local = kiln_size_to_range(search.sizes.items[verdict.winner],
                                                  result->tuning.global.dimensions);
        result->level = level;
        result->default_nanoseconds = verdict.default_nanoseconds;
        result->tuned_nanoseconds = verdict.winner_nanoseconds;
    }
    const kiln_status closed =
        kiln_scratch_close(&search.scratch, status == KILN_OK ? error : NULL);
    kiln_arena_release(&arena);
    return status == KILN_OK ? closed : status;
}
