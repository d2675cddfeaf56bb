/*
 * Answers questions about a program as its source build would. tests/compare checks that. These
 * differences remain:
 * - The build log is the stored one, with the library's file names. NVIDIA's driver gives none for
 *   a build that its own cache serves.
 * - CL_PROGRAM_BINARIES is the bundle's binary, which loads later without Kiln.
 * - Some drivers show an earlier build's options, log or binary type after a later one has failed.
 *   If the earlier one was served, those are empty.
 * - A build for one device keeps the other devices' builds, as OpenCL says. PoCL alone drops them.
 */
#include "runtime/layer/devices.h"
#include "runtime/layer/serve/dummy_program.h"
#include "runtime/layer/serve/serve.h"

static cl_int ask_program(struct kiln_query query, cl_program program, cl_program_info name)
{
    return kiln_next.clGetProgramInfo(program, name, query.size, query.value, query.size_ret);
}

static cl_uint program_references(cl_program program)
{
    cl_uint count = 1;
    kiln_next.clGetProgramInfo(program, CL_PROGRAM_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

/* The application's are on the original, and any that the driver counts for kernels on a binary
 * program. */
static cl_int answer_references(struct kiln_query query, const struct kiln_outcome *last,
                                cl_program program)
{
    cl_uint count = program_references(program);
    const struct kiln_outcome *const outcomes[] = {last, last->earlier};
    for (size_t i = 0; i < KILN_COUNT(outcomes); i++) {
        if (!kiln_outcome_stands_in(outcomes[i]))
            continue;
        count--;
        if (outcomes[i]->binary_program)
            count += program_references(outcomes[i]->binary_program) - 1;
    }
    return kiln_answer(query, &count, sizeof count);
}

static cl_int answer_kernel_names(struct kiln_query query, const struct kiln_outcome *outcome)
{
    struct kiln_buffer names = {0};
    KILN_EACH (const struct kiln_kernel, kernel, outcome->built.items[0].entry.kernels)
        kiln_buffer_format(&names, "%s%s", names.size ? ";" : "", kernel->name);
    const cl_int code =
        names.failed ? CL_OUT_OF_HOST_MEMORY : kiln_answer_text(query, kiln_buffer_text(&names));
    kiln_buffer_release(&names);
    return code;
}

static cl_int answer_devices(struct kiln_query query, const struct kiln_outcome *outcome,
                             cl_program program, cl_program_info name)
{
    struct kiln_arena arena = {0};
    const struct kiln_device_ids devices = kiln_outcome_devices(outcome, program, &arena);
    const cl_uint count = (cl_uint)devices.count;
    cl_int code = CL_OUT_OF_HOST_MEMORY;
    if (count && name == CL_PROGRAM_NUM_DEVICES)
        code = kiln_answer(query, &count, sizeof count);
    else if (count)
        code = kiln_answer(query, devices.items, count * sizeof *devices.items);
    kiln_arena_release(&arena);
    return code;
}

/* An object from --no-source: only its binary program can give a binary. */
static bool lacks_binaries(const struct kiln_outcome *outcome)
{
    bool lacks = false;
    for (size_t i = 0; outcome->kind == KILN_OUTCOME_DEFERRED && i < outcome->built.count; i++)
        lacks |= outcome->built.items[i].withheld;
    return lacks;
}

static cl_int answer_stand_in(struct kiln_query query, struct kiln_outcome *outcome,
                              cl_program_info name)
{
    switch (name) {
    case CL_PROGRAM_CONTEXT:
        return ask_program(query, outcome->original, name);
    case CL_PROGRAM_SOURCE:
    case CL_PROGRAM_IL:
        if (!outcome->linked)
            return ask_program(query, outcome->original, name);
        break;
    case CL_PROGRAM_KERNEL_NAMES:
        if (outcome->kind == KILN_OUTCOME_SERVED)
            return answer_kernel_names(query, outcome);
        break;
    case CL_PROGRAM_BINARY_SIZES:
    case CL_PROGRAM_BINARIES:
        if (outcome->kind != KILN_OUTCOME_REMADE && !lacks_binaries(outcome))
            return kiln_answer_binaries(query, outcome, outcome->original, name);
        break;
    default:
        break;
    }
    return ask_program(query, kiln_outcome_program(outcome, outcome->original), name);
}

static cl_int CL_API_CALL get_program_info(cl_program program, cl_program_info name, size_t size,
                                           void *value, size_t *size_ret)
{
    const struct kiln_query query = kiln_query_of(size, value, size_ret);
    struct kiln_outcome *outcome = kiln_outcome_of_program(program);
    const bool devices = name == CL_PROGRAM_NUM_DEVICES || name == CL_PROGRAM_DEVICES;
    if (!outcome)
        return ask_program(query, program, name);
    cl_int code;
    if (name == CL_PROGRAM_REFERENCE_COUNT)
        code = answer_references(query, outcome, program);
    else if (devices && outcome->linked)
        code = answer_devices(query, outcome, program, name);
    else if (!devices && kiln_outcome_stands_in(outcome))
        code = answer_stand_in(query, outcome, name);
    else
        code = ask_program(query, program, name);
    kiln_outcome_drop(outcome);
    return code;
}

static cl_int ask_build(struct kiln_query query, cl_program program, cl_device_id device,
                        cl_program_build_info name)
{
    return kiln_next.clGetProgramBuildInfo(program, device, name, query.size, query.value,
                                           query.size_ret);
}

static cl_int answer_served_build(struct kiln_query query, const struct kiln_outcome *outcome,
                                  const struct kiln_built *built, cl_device_id device,
                                  cl_program_build_info name)
{
    if (built && name == CL_PROGRAM_BUILD_LOG)
        return kiln_answer_text(query, built->entry.log);
    if (built && outcome->spliced && name == CL_PROGRAM_BUILD_OPTIONS)
        return kiln_answer_text(query, built->options ? built->options : "");
    /* PoCL reports options in a form of its own, and Mesa has none for a binary. */
    size_t size = 0;
    if (built && built->options && name == CL_PROGRAM_BUILD_OPTIONS &&
        !ask_build((struct kiln_query){.size_ret = &size}, outcome->binary_program, device, name) &&
        size <= 1)
        return kiln_answer_text(query, built->options);
    cl_int code = ask_build(query, outcome->binary_program, device, name);
    if (built || code != CL_INVALID_DEVICE || outcome->linked)
        return code;
    /* Only the original has the devices that were not built for. PoCL gives it no log at all. */
    code = ask_build(query, outcome->original, device, name);
    return code == CL_INVALID_PROGRAM && name == CL_PROGRAM_BUILD_LOG ? kiln_answer_text(query, "")
                                                                      : code;
}

/* For a build that the driver never saw. */
static cl_int ask_dummy(struct kiln_query query, const struct kiln_outcome *outcome,
                        const struct kiln_built *built, cl_program program,
                        cl_program_build_info name)
{
    cl_program dummy = kiln_dummy_program_new(outcome, built, program);
    if (!dummy && name == CL_PROGRAM_BUILD_OPTIONS)
        return kiln_answer_text(query, built->options ? built->options : "");
    const cl_int code = ask_build(query, dummy ? dummy : program, built->device.id, name);
    if (dummy)
        kiln_next.clReleaseProgram(dummy);
    return code;
}

static cl_int answer_deferred_build(struct kiln_query query, struct kiln_outcome *outcome,
                                    const struct kiln_built *built, cl_device_id device,
                                    cl_program_build_info name)
{
    static const cl_build_status status = CL_BUILD_SUCCESS;
    const cl_program_binary_type type =
        outcome->linked ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
    if (built && name == CL_PROGRAM_BUILD_STATUS)
        return kiln_answer(query, &status, sizeof status);
    if (built && name == CL_PROGRAM_BINARY_TYPE)
        return kiln_answer(query, &type, sizeof type);
    if (built && name == CL_PROGRAM_BUILD_OPTIONS)
        return ask_dummy(query, outcome, built, outcome->original, name);
    if (built && name == CL_PROGRAM_BUILD_LOG)
        return kiln_answer_text(query, built->entry.log);
    return ask_build(query, kiln_outcome_program(outcome, outcome->original), device, name);
}

static cl_int answer_refused_build(struct kiln_query query, const struct kiln_outcome *outcome,
                                   const struct kiln_built *built, cl_program program,
                                   cl_program_build_info name)
{
    static const cl_build_status status = CL_BUILD_ERROR;
    if (name == CL_PROGRAM_BUILD_STATUS)
        return kiln_answer(query, &status, sizeof status);
    if (name == CL_PROGRAM_BUILD_LOG)
        return kiln_answer_text(query, built->entry.log);
    if (built->entry.failure &&
        (name == CL_PROGRAM_BUILD_OPTIONS || name == CL_PROGRAM_BINARY_TYPE))
        return ask_dummy(query, outcome, built, program, name);
    if (name == CL_PROGRAM_BUILD_OPTIONS)
        return kiln_answer_text(query, built->options ? built->options : "");
    return ask_build(query, program, built->device.id, name);
}

/* What an outcome has for a device that the application names, which may be a sub-device. */
static const struct kiln_built *built_for(const struct kiln_outcome *outcome, cl_program program,
                                          cl_device_id device)
{
    const struct kiln_built *built = kiln_outcome_on(outcome, device);
    if (built)
        return built;
    struct kiln_arena arena = {0};
    const struct kiln_device_ids own = kiln_build_devices(program, 1, &device, &arena);
    built = own.count ? kiln_outcome_on(outcome, own.items[0]) : NULL;
    kiln_arena_release(&arena);
    return built;
}

static cl_int CL_API_CALL get_build_info(cl_program program, cl_device_id device,
                                         cl_program_build_info name, size_t size, void *value,
                                         size_t *size_ret)
{
    const struct kiln_query query = kiln_query_of(size, value, size_ret);
    struct kiln_object *object = kiln_program_find(program);
    struct kiln_outcome *last = kiln_last_outcome_of(object);
    struct kiln_outcome *outcome = last && last->kept ? last->kept : last;
    const struct kiln_built *refused =
        kiln_outcome_is(last, KILN_OUTCOME_REFUSED) ? built_for(last, program, device) : NULL;
    cl_int code;
    if (refused)
        code = answer_refused_build(query, last, refused, program, name);
    else if (outcome && outcome->kind == KILN_OUTCOME_SERVED)
        code =
            answer_served_build(query, outcome, built_for(outcome, program, device), device, name);
    else if (outcome && outcome->kind == KILN_OUTCOME_DEFERRED)
        code = answer_deferred_build(query, outcome, built_for(outcome, program, device), device,
                                     name);
    else
        code = ask_build(query, kiln_outcome_program(outcome, program), device, name);
    kiln_outcome_drop(last);
    kiln_object_drop(object);
    return code;
}

static cl_uint context_references(cl_context context)
{
    cl_uint count = 0;
    kiln_next.clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

/* Whether this driver counts a program as a reference to its context. */
static bool counts_programs(cl_context context)
{
    const char *source = "\n";
    const cl_uint before = context_references(context);
    cl_program probe = kiln_next.clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    const cl_uint after = context_references(context);
    if (probe)
        kiln_next.clReleaseProgram(probe);
    return after > before;
}

static cl_int CL_API_CALL get_context_info(cl_context context, cl_context_info name, size_t size,
                                           void *value, size_t *size_ret)
{
    const cl_int code = kiln_next.clGetContextInfo(context, name, size, value, size_ret);
    if (code != CL_SUCCESS || name != CL_CONTEXT_REFERENCE_COUNT || !value)
        return code;
    const cl_uint binary_programs = kiln_binary_programs_in(context);
    cl_uint *count = value;
    if (binary_programs && *count > binary_programs && counts_programs(context))
        *count -= binary_programs;
    return code;
}

void kiln_serve_programs(cl_icd_dispatch *hooks)
{
    hooks->clGetProgramInfo = get_program_info;
    hooks->clGetProgramBuildInfo = get_build_info;
    hooks->clGetContextInfo = get_context_info;
}
