#include "compiler/tune/stage.h"

#include "runtime/clock.h"
#include "runtime/tensor/tuner.h"

/*
 * Always from source: a finished PoCL binary has specialised code only for the sizes baked into it,
 * so every other candidate would be timed on generic code that it will never run.
 */
static kiln_status build_kernel(cl_kernel *out, const struct session *session, const char *source,
                                const char *options, const char *name, kiln_error **error)
{
    cl_program program;
    const kiln_status status = kiln_build_source(&program, &kiln_loader, session->context,
                                                 session->device.id, source, options, "it", error);
    if (status != KILN_OK)
        return status;
    cl_int code;
    *out = clCreateKernel(program, name, &code);
    clReleaseProgram(program);
    if (code == CL_INVALID_KERNEL_NAME)
        return KILN_FAIL(error, KILN_ERROR_NOT_FOUND, "the variant has no such kernel");
    return kiln_check(code, "clCreateKernel", error);
}

static kiln_status bind_test_data(struct stage *stage, const struct session *session,
                                  struct kiln_arguments arguments, kiln_error **error)
{
    struct kiln_trial *trial = &stage->trial;
    if (arguments.count != stage->profile.argument_count)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "the kernel takes %u arguments, and its `args` give %zu",
                         stage->profile.argument_count, arguments.count);
    cl_int code;
    if (!(trial->queue = clCreateCommandQueue(session->context, session->device.id, 0, &code)))
        return KILN_FAIL_OPENCL(error, code, "clCreateCommandQueue");
    if ((code = launch_data_create(&stage->data, session->context, trial->queue, arguments)))
        return KILN_FAIL_OPENCL(error, code, "making its buffers");
    trial->buffers = stage->data.buffers;
    KILN_EACH (const struct kiln_argument, argument, arguments)
        stage->profile.has_local_memory |= argument->kind == KILN_ARGUMENT_LOCAL;
    return kiln_check(launch_data_bind(&stage->data, trial->kernel), "setting its `args`", error);
}

kiln_status stage_open(struct stage *out, const struct session *session, const char *source,
                       const char *options, const struct kiln_launch *launch,
                       struct kiln_arena *arena, kiln_error **error)
{
    *out = (struct stage){.trial = {.profile = &out->profile,
                                    .dimensions = launch->global.dimensions,
                                    .offset = launch->offset.dimensions ? out->offset.at : NULL,
                                    .grid = {kiln_size_of_range(&launch->global),
                                             kiln_size_of_range(&launch->local)}},
                          .offset = kiln_size_of_range(&launch->offset)};
    cl_kernel *kernel = &out->trial.kernel;
    kiln_status status = build_kernel(kernel, session, source, options, launch->kernel, error);
    if (status == KILN_OK)
        status = kiln_profile_read(&out->profile, *kernel, session->device.id, arena, error);
    return status == KILN_OK ? bind_test_data(out, session, launch->arguments, error) : status;
}

void stage_close(struct stage *stage)
{
    launch_data_release(&stage->data);
    if (stage->trial.kernel)
        clReleaseKernel(stage->trial.kernel);
    if (stage->trial.queue)
        clReleaseCommandQueue(stage->trial.queue);
}

void serve_tune(struct reply *reply, const struct session *session, const struct request *request,
                struct kiln_arena *arena)
{
    const struct kiln_launch *launch = request->launches.items;
    struct stage stage;
    kiln_error *error = NULL;
    kiln_status status =
        stage_open(&stage, session, request->source, request->options, launch, arena, &error);
    reply->compile_error = status == KILN_ERROR_BUILD;
    reply->finding.fixed = !kiln_profile_is_tunable(&stage.profile);
    if (status == KILN_OK && !reply->finding.fixed) {
        struct kiln_result result = {.tuning.global = launch->global};
        const uint64_t start = kiln_nanoseconds();
        status = kiln_tune(&result, &stage.trial, (kiln_tuning_level)request->tuning_level, &error);
        reply->finding = (struct finding){.local = result.tuning.local,
                                          .default_time = result.default_nanoseconds,
                                          .tuned_time = result.tuned_nanoseconds,
                                          .search_time = kiln_nanoseconds() - start};
    }
    if (status != KILN_OK) {
        reply->problem = FORMAT(arena, "%s", kiln_error_message(error));
        reply->log = FORMAT(arena, "%s", kiln_error_log(error));
    }
    kiln_error_free(error);
    stage_close(&stage);
}
