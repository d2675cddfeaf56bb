#include "runtime/core/opencl/build.h"

#include "cache/fail.h"
#include "cache/unit/marker.h"
#include "runtime/core/host.h"
#include "runtime/core/opencl/calls.h"

#include <stdlib.h>

/* What a step of a build leaves: a program, an error code, or both, when there is a log to read. */
struct step {
    cl_program program;
    cl_int code;
    const char *call; /* NULL if it was Kiln that ran out of memory */
};

/* No code of OpenCL's is positive. */
enum {
    CALL_IS_MISSING = 1,
    PLAN_IS_MISSING
};

bool kiln_device_takes_il(const cl_icd_dispatch *cl, cl_device_id device)
{
    struct kiln_arena arena = {0};
    const char *versions;
    kiln_info_text(&versions, cl, (struct kiln_subject){.device = device}, CL_DEVICE_IL_VERSION,
                   &arena);
    const bool takes = versions && strstr(versions, "SPIR-V");
    kiln_arena_release(&arena);
    return takes;
}

typedef cl_program(CL_API_CALL *il_creator)(cl_context, const void *, size_t, cl_int *);

/* A platform from before OpenCL 2.1 has the call as an extension only. */
static il_creator module_maker(const struct kiln_builder *builder)
{
    const cl_icd_dispatch *cl = builder->cl;
    cl_platform_id platform = NULL;
    cl->clGetDeviceInfo(builder->devices[0], CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    void *extension = NULL;
    if (cl->clGetExtensionFunctionAddressForPlatform)
        extension =
            cl->clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR");
    il_creator maker = cl->clCreateProgramWithIL;
    if (extension)
        memcpy(&maker, &extension, sizeof maker);
    return maker;
}

static struct step create_module(const struct kiln_builder *builder, const struct kiln_unit *unit)
{
    const cl_icd_dispatch *cl = builder->cl;
    struct step step = {NULL, CL_INVALID_OPERATION, "clCreateProgramWithIL"};
    if (!kiln_device_takes_il(cl, builder->devices[0]))
        return step;
    il_creator create = module_maker(builder);
    step.code = CALL_IS_MISSING;
    if (create)
        step.program =
            create(builder->context, unit->contents.data, unit->contents.size, &step.code);
    KILN_EACH (const struct kiln_constant, constant, unit->constants) {
        if (step.code != CL_SUCCESS)
            break;
        step.call = "clSetProgramSpecializationConstant";
        step.code =
            cl->clSetProgramSpecializationConstant
                ? cl->clSetProgramSpecializationConstant(step.program, constant->id,
                                                         constant->value.size, constant->value.data)
                : CALL_IS_MISSING;
    }
    return step;
}

static struct step create_source(const struct kiln_builder *builder, const struct kiln_unit *unit)
{
    struct kiln_arena arena = {0};
    const char *text = (const char *)unit->contents.data;
    if (unit->plan.known)
        text = kiln_driver_text(unit->contents, &unit->plan, unit->options, &arena);
    else if (kiln_host.driver_text)
        text = kiln_host.driver_text(unit->contents, unit->options, &arena);
    struct step step = {NULL, CL_OUT_OF_HOST_MEMORY, text ? "clCreateProgramWithSource" : NULL};
    if (text)
        step.program =
            builder->cl->clCreateProgramWithSource(builder->context, 1, &text, NULL, &step.code);
    kiln_arena_release(&arena);
    return step;
}

/*
 * Whether a flattened text went to the driver without changes that it may need. Each of them only
 * removes an error, so a build that succeeds is right, and one that fails proves nothing.
 */
static bool may_lack_changes(const struct kiln_unit *unit)
{
    const char *text = (const char *)unit->contents.data;
    /* Only the caller's own text has no key. */
    if (unit->form != KILN_FORM_SOURCE || unit->plan.known || kiln_host.driver_text ||
        kiln_key_equal(kiln_unit_contents_key(unit), (struct kiln_key){{0}}))
        return false;
    return strstr(text, KILN_MARKER_COMMENT) &&
           (strstr(text, "#error \"") || strstr(unit->options, "-Werror"));
}

static struct step make(const struct kiln_builder *builder, const struct kiln_unit *unit);

static struct step link_inputs(const struct kiln_builder *builder, const struct kiln_unit *unit)
{
    if (!builder->cl->clLinkProgram)
        return (struct step){NULL, CALL_IS_MISSING, "clLinkProgram"};
    cl_program *inputs = calloc(unit->inputs.count + 1, sizeof *inputs);
    if (!inputs)
        return (struct step){NULL, CL_OUT_OF_HOST_MEMORY, NULL};
    struct step step = {0};
    cl_uint count = 0;
    while (count < unit->inputs.count &&
           (step = make(builder, &unit->inputs.items[count])).code == CL_SUCCESS)
        inputs[count++] = step.program;
    if (step.code == CL_SUCCESS) {
        step.call = "clLinkProgram";
        step.program =
            builder->cl->clLinkProgram(builder->context, builder->device_count, builder->devices,
                                       unit->options, count, inputs, NULL, NULL, &step.code);
    }
    while (count)
        builder->cl->clReleaseProgram(inputs[--count]);
    free(inputs);
    return step;
}

static struct step make(const struct kiln_builder *builder, const struct kiln_unit *unit)
{
    if (unit->form == KILN_FORM_LINK)
        return link_inputs(builder, unit);
    if (unit->object && !builder->cl->clCompileProgram)
        return (struct step){NULL, CALL_IS_MISSING, "clCompileProgram"};
    struct step step =
        unit->form == KILN_FORM_IL ? create_module(builder, unit) : create_source(builder, unit);
    if (step.code != CL_SUCCESS)
        return step;
    if (unit->object) {
        step.call = "clCompileProgram";
        step.code =
            builder->cl->clCompileProgram(step.program, builder->device_count, builder->devices,
                                          unit->options, 0, NULL, NULL, NULL, NULL);
    } else {
        step.call = "clBuildProgram";
        step.code = builder->cl->clBuildProgram(step.program, builder->device_count,
                                                builder->devices, unit->options, NULL, NULL);
    }
    if (kiln_is_units_fault(step.code) && may_lack_changes(unit))
        step.code = PLAN_IS_MISSING;
    return step;
}

/* What is wrong with the unit, or NULL if the failure is not the unit's. */
static const char *fault_of(cl_int code)
{
    switch (code) {
    case CL_BUILD_PROGRAM_FAILURE:
    case CL_COMPILE_PROGRAM_FAILURE:
        return " does not compile";
    case CL_LINK_PROGRAM_FAILURE:
        return " does not link";
    case CL_INVALID_SPEC_ID:
        return ": the module has no constant with one of these ids";
    default:
        return kiln_refuses_options(code) ? ": the driver refuses the options" : NULL;
    }
}

bool kiln_is_units_fault(cl_int code)
{
    return fault_of(code) != NULL;
}

kiln_status kiln_build_fail(kiln_error **error, cl_int code, const char *call, const char *log,
                            const char *subject)
{
    if (code == CALL_IS_MISSING)
        return kiln_calls_fail(call, true, error);
    if (code == PLAN_IS_MISSING) {
        kiln_error_set(error, KILN_ERROR_VERSION, 0, log,
                       "%s is stored in a form that only libkiln compiles: convert its bundle with "
                       "`kiln merge`",
                       subject);
        return KILN_ERROR_VERSION;
    }
    const char *fault = fault_of(code);
    if (fault) {
        kiln_error_set(error, KILN_ERROR_BUILD, code, log, "%s%s", subject, fault);
        return KILN_ERROR_BUILD;
    }
    kiln_error_set(error, KILN_ERROR_OPENCL, code, log, "%s: %s failed with OpenCL error %d",
                   subject, call, (int)code);
    return KILN_ERROR_OPENCL;
}

kiln_status kiln_build_unit(cl_program *out, const struct kiln_builder *builder,
                            const struct kiln_unit *unit, const char *subject, kiln_error **error)
{
    const struct step step = make(builder, unit);
    *out = step.code == CL_SUCCESS ? step.program : NULL;
    if (*out)
        return KILN_OK;
    if (!step.call)
        return KILN_FAIL_MEMORY(error);

    struct kiln_arena arena = {0};
    const char *log =
        step.program ? kiln_build_log(builder->cl, step.program, builder->devices[0], &arena) : "";
    const kiln_status status = kiln_build_fail(error, step.code, step.call, log, subject);
    kiln_arena_release(&arena);
    if (step.program)
        builder->cl->clReleaseProgram(step.program);
    return status;
}

kiln_status kiln_build_source(cl_program *out, const cl_icd_dispatch *cl, cl_context context,
                              cl_device_id device, const char *source, const char *options,
                              const char *subject, kiln_error **error)
{
    const struct kiln_builder builder = {cl, context, &device, 1};
    const struct kiln_unit unit = kiln_unit_of_text(source, options);
    return kiln_build_unit(out, &builder, &unit, subject, error);
}
