#include "compiler/tune/test_launch.h"

#include "cache/system.h"
#include "compiler/drivers/driver.h"
#include "compiler/launch/types.h"
#include "runtime/host/loader.h"
#include "runtime/tensor/types.h"
#include "runtime/tune/tuner.h"

kiln_status create_launched_kernel(cl_kernel *out, cl_program program,
                                   const struct kiln_launch *launch, kiln_error **error)
{
    cl_int code;
    *out = kiln_loader.clCreateKernel(program, launch->kernel, &code);
    if (code == CL_INVALID_KERNEL_NAME)
        return KILN_FAIL(error, KILN_ERROR_NOT_FOUND, "the variant has no such kernel");
    cl_uint count = 0;
    if (code == CL_SUCCESS)
        code = kiln_loader.clGetKernelInfo(*out, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (code == CL_SUCCESS && launch->arguments.count != count)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "the kernel takes %u arguments, and its `args` give %zu", count,
                         launch->arguments.count);
    return kiln_check(code, "clCreateKernel", error);
}

/*
 * Always from source: a finished PoCL binary has specialised code only for the sizes baked into it,
 * so every other candidate would be timed on generic code that it will never run.
 */
static kiln_status build_kernel(cl_kernel *out, const struct session *session, const char *source,
                                const char *options, const struct kiln_launch *launch,
                                kiln_error **error)
{
    cl_program program;
    kiln_status status = kiln_build_source(&program, &kiln_loader, session->context,
                                           session->device.id, source, options, "it", error);
    if (status != KILN_OK)
        return status;
    status = create_launched_kernel(out, program, launch, error);
    kiln_loader.clReleaseProgram(program);
    return status;
}

static kiln_status bind_test_data(struct test_launch *test, const struct session *session,
                                  struct kiln_arguments arguments, kiln_error **error)
{
    struct kiln_bound_launch *bound = &test->bound;
    cl_int code;
    if (!(bound->queue =
              kiln_loader.clCreateCommandQueue(session->context, session->device.id, 0, &code)))
        return KILN_FAIL_OPENCL(error, code, "clCreateCommandQueue");
    if ((code = launch_data_create(&test->data, session->context, bound->queue, arguments)))
        return KILN_FAIL_OPENCL(error, code, "making its buffers");
    bound->buffers = test->data.buffers;
    KILN_EACH (const struct kiln_argument, argument, arguments)
        if (argument->kind == KILN_ARGUMENT_LOCAL)
            test->profile.local_bytes =
                CL_ULONG_MAX; /* however few: they are sized for one group */
    return kiln_check(launch_data_bind(&test->data, bound->kernel), "setting its `args`", error);
}

kiln_status test_launch_open(struct test_launch *out, const struct session *session,
                             const char *source, const char *options,
                             const struct kiln_launch *launch, struct kiln_arena *arena,
                             kiln_error **error)
{
    *out =
        (struct test_launch){.bound = {.cl = &kiln_loader,
                                       .profile = &out->profile,
                                       .dimensions = launch->global.dimensions,
                                       .offset = launch->offset.dimensions ? out->offset.at : NULL,
                                       .grid = {kiln_size_of_range(&launch->global),
                                                kiln_size_of_range(&launch->local)}},
                             .offset = kiln_size_of_range(&launch->offset)};
    cl_kernel *kernel = &out->bound.kernel;
    kiln_status status = build_kernel(kernel, session, source, options, launch, error);
    if (status == KILN_OK)
        status = kiln_profile_read(&out->profile, &kiln_loader, *kernel, session->device.id, arena,
                                   error);
    return status == KILN_OK ? bind_test_data(out, session, launch->arguments, error) : status;
}

void test_launch_close(struct test_launch *test)
{
    launch_data_release(&test->data);
    if (test->bound.kernel)
        kiln_loader.clReleaseKernel(test->bound.kernel);
    if (test->bound.queue)
        kiln_loader.clReleaseCommandQueue(test->bound.queue);
}

static bool is_untyped_buffer(const struct kiln_argument *argument)
{
    return argument->kind == KILN_ARGUMENT_BUFFER && !scalar_type_named(argument->type);
}

bool launch_has_untyped_buffer(const struct kiln_launch *launch)
{
    KILN_EACH (const struct kiln_argument, argument, launch->arguments)
        if (is_untyped_buffer(argument))
            return true;
    return false;
}

void guess_buffer_types(struct kiln_arguments arguments, cl_kernel kernel, struct kiln_arena *arena)
{
    for (cl_uint i = 0; i < arguments.count; i++) {
        struct kiln_argument *argument = &arguments.items[i];
        const struct kiln_subject subject = {.kernel = kernel, .argument = &i};
        const char *name;
        if (!is_untyped_buffer(argument) ||
            kiln_info_text(&name, &kiln_loader, subject, CL_KERNEL_ARG_TYPE_NAME, arena))
            continue;
        name = kiln_bare_type_name(name);
        argument->type = FORMAT(arena, "%.*s", (int)strcspn(name, "123468 *"), name);
    }
}

static kiln_status find_size(struct finding *out, const struct test_launch *test,
                             const struct request *request, kiln_error **error)
{
    const struct kiln_launches launches = request->launches;
    const struct kiln_size earlier = kiln_size_of_range(&launches.items[launches.count - 1].local);
    const uint64_t start = kiln_system_nanoseconds();
    struct kiln_choice choice;
    const kiln_status status =
        kiln_tune(&choice, &test->bound, (kiln_tuning_level)request->tuning_level,
                  launches.count > 1 ? &earlier : NULL, error);
    *out = (struct finding){.local = kiln_size_to_range(choice.local, test->bound.dimensions),
                            .doubt = choice.doubt,
                            .confirmed = choice.confirmed,
                            .default_time = choice.default_nanoseconds,
                            .tuned_time = choice.tuned_nanoseconds,
                            .search_time = kiln_system_nanoseconds() - start};
    return status;
}

void serve_tune(struct reply *reply, const struct session *session, const struct request *request,
                struct kiln_arena *arena)
{
    const char *options =
        FORMAT(arena, "%s%s", request->options, request->guess ? " -cl-kernel-arg-info" : "");
    struct test_launch test;
    kiln_error *error = NULL;
    const struct kiln_bytes text = request->unit.contents;
    const char *source = must(kiln_arena_text(arena, (const char *)text.data, text.size));
    kiln_status status =
        test_launch_open(&test, session, source, options, request->launches.items, arena, &error);
    reply->compile_error = status == KILN_ERROR_BUILD;
    reply->finding.fixed = !kiln_profile_is_tunable(&test.profile);
    if (status == KILN_OK && request->guess) {
        guess_buffer_types(test.data.arguments, test.bound.kernel, arena);
        status = kiln_check(launch_data_reset(&test.data), "filling its buffers", &error);
    }
    if (status == KILN_OK && !reply->finding.fixed)
        status = find_size(&reply->finding, &test, request, &error);
    if (status != KILN_OK) {
        reply->problem = FORMAT(arena, "%s", kiln_error_message(error));
        reply->log = driver_relocate_log(session, kiln_error_log(error), &request->unit, arena);
    }
    kiln_error_free(error);
    test_launch_close(&test);
}
