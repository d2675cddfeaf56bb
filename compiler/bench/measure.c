#include "compiler/bench/measure.h"

#include "compiler/bench/guess.h"
#include "compiler/bench/statistics.h"
#include "compiler/launch/data.h"
#include "runtime/clock.h"

#include <inttypes.h>
#include <kiln/kiln.h>

enum {
    STEADY_PASSES = 5
};

/* What a step needs, all made before the clock starts; then its kernel. */
struct prepared {
    const char *options;
    struct kiln_bytes binary;
    struct launch_data data;
    cl_kernel kernel;
};

/* The process ends with the run, so nothing that the driver holds is released. */
struct run {
    const struct session *session;
    const struct request *request;
    struct kiln_arena *arena;
    struct workload steps;
    struct prepared *prepared;
    kiln_kernel_spec *names;
    cl_command_queue queue;
    kiln_runtime *runtime;
    cl_program program; /* of the last step */
    kiln_error *error;
};

static const char *step_label(const struct run *run, size_t i)
{
    const struct step *step = &run->steps.items[i];
    return FORMAT(run->arena, "%s in %s", step->launch.kernel,
                  variant_label(step->variant, run->arena));
}

static const char *step_problem(const struct run *run, size_t i, const char *action, cl_int code)
{
    return FORMAT(run->arena, "%s: %s", step_label(run, i),
                  run->error ? kiln_error_message(run->error)
                             : opencl_problem(action, code, run->arena));
}

static const char *prepare(struct run *run)
{
    struct kiln_bundle *binaries = NULL;
    if (run->request->method == METHOD_BINARIES &&
        kiln_bundle_open(&binaries, run->request->binaries, &run->error) != KILN_OK)
        return kiln_error_message(run->error);
    run->prepared = NEW(run->arena, struct prepared, run->steps.count);
    run->names = NEW(run->arena, kiln_kernel_spec, run->steps.count);
    for (size_t i = 0; i < run->steps.count; i++) {
        const struct step *step = &run->steps.items[i];
        struct prepared *prepared = &run->prepared[i];
        prepared->options = variant_options(step->program, step->variant, run->arena);
        run->names[i] = (kiln_kernel_spec){
            FORMAT(run->arena, "%s:%s", step->variant->program, step->launch.kernel),
            step->variant->options};
        const struct kiln_key key = kiln_entry_key(step->variant->key, run->session->device.key);
        if (binaries && kiln_bundle_get(&prepared->binary, binaries, KILN_BINARIES, key, run->arena,
                                        &run->error))
            return step_problem(run, i, "reading its binary", CL_INVALID_BINARY);
        const cl_int code = step->runs ? launch_data_create(&prepared->data, run->session->context,
                                                            run->queue, step->launch.arguments)
                                       : CL_SUCCESS;
        if (code != CL_SUCCESS)
            return step_problem(run, i, "making its buffers", code);
    }
    kiln_bundle_close(binaries);
    clFinish(run->queue);
    return NULL;
}

static cl_int get_kernel(struct run *run, size_t i)
{
    const struct session *session = run->session;
    const struct step *step = &run->steps.items[i];
    struct prepared *prepared = &run->prepared[i];
    if (run->runtime)
        return kiln_create_kernel(&prepared->kernel, run->runtime, run->names[i].kernel_name,
                                  run->names[i].variant_options, &run->error)
                   ? CL_INVALID_KERNEL
                   : CL_SUCCESS;
    cl_int code = CL_BUILD_PROGRAM_FAILURE;
    const bool built = i && step[-1].variant == step->variant;
    if (!built && run->request->method == METHOD_SOURCE)
        kiln_build_source(&run->program, &kiln_loader, session->context, session->device.id,
                          step->program->text, prepared->options, "it", &run->error);
    else if (!built)
        run->program = kiln_build_binaries(&kiln_loader, session->context, 1, &session->device.id,
                                           &prepared->binary.size, &prepared->binary.data,
                                           prepared->options, &code);
    if (run->program)
        prepared->kernel = clCreateKernel(run->program, step->launch.kernel, &code);
    return code;
}

static cl_int launch(const struct run *run, size_t i)
{
    const struct prepared *prepared = &run->prepared[i];
    if (!run->steps.items[i].runs)
        return CL_SUCCESS;
    cl_int code = launch_data_bind(&prepared->data, prepared->kernel);
    if (code == CL_SUCCESS)
        code = launch_enqueue(run->queue, prepared->kernel, &run->steps.items[i].launch, NULL);
    return code == CL_SUCCESS ? clFinish(run->queue) : code;
}

static const char *first_pass(struct run *run)
{
    const enum method method = run->request->method;
    kiln_options options = KILN_OPTIONS_INIT;
    options.flags = KILN_FLAG_STRICT;
    if ((method == METHOD_KILN || method == METHOD_PRELOAD) &&
        kiln_open(&run->runtime, run->request->bundle, run->session->context,
                  run->session->device.id, &options, &run->error))
        return kiln_error_message(run->error);
    if (method == METHOD_PRELOAD &&
        kiln_preload(run->runtime, run->names, run->steps.count, &run->error))
        return kiln_error_message(run->error);
    for (size_t i = 0; i < run->steps.count; i++) {
        cl_int code = get_kernel(run, i);
        if (code != CL_SUCCESS)
            return step_problem(run, i, "creating it", code);
        if ((code = launch(run, i)))
            return step_problem(run, i, "its declared launch", code);
    }
    return NULL;
}

/* Whole passes, so that each launch finds the processor's caches as cold as the first one did. */
static uint64_t steady_pass(const struct run *run)
{
    double times[STEADY_PASSES];
    for (size_t pass = 0; pass < STEADY_PASSES; pass++) {
        const uint64_t start = kiln_nanoseconds();
        for (size_t i = 0; i < run->steps.count; i++)
            launch(run, i);
        times[pass] = (double)(kiln_nanoseconds() - start);
    }
    return (uint64_t)spread_of(times, STEADY_PASSES).median;
}

static const char *read_results(struct measurement *out, const struct run *run)
{
    for (size_t i = 0; i < run->steps.count; i++) {
        const struct step *step = &run->steps.items[i];
        out->programs += !i || step[-1].variant != step->variant;
        out->kernels++;
        out->launched += step->runs;
        out->guessed += step->guessed;
        uint64_t checksum = 0;
        const cl_int code =
            step->runs ? launch_data_checksum(&checksum, &run->prepared[i].data) : CL_SUCCESS;
        if (code != CL_SUCCESS)
            return step_problem(run, i, "reading its results", code);
        PUSH(run->arena, out->results,
             FORMAT(run->arena, "%s\t%016" PRIx64, step_label(run, i), checksum));
    }
    return NULL;
}

void serve_measure(struct reply *reply, const struct session *session,
                   const struct request *request, uint64_t start, struct kiln_arena *arena)
{
    struct measurement *out = &reply->measurement;
    struct run run = {.session = session, .request = request, .arena = arena};
    struct library *library = NEW(arena, struct library, 1);
    cl_int code;
    run.queue = clCreateCommandQueue(session->context, session->device.id, 0, &code);
    out->context = kiln_nanoseconds() - start;
    if (!run.queue) {
        reply->problem = opencl_problem("clCreateCommandQueue", code, arena);
        return;
    }
    if (library_load(library, request->bundle, NULL, &run.error) != KILN_OK || !library->bundle) {
        reply->problem = kiln_error_message(run.error);
        return;
    }
    run.steps = workload_of(library, session->device.key);
    out->launches = request->guess ? guess_launches(run.steps, session, arena) : request->launches;
    for (size_t i = 0; i < run.steps.count && i < out->launches.count; i++) {
        struct step *step = &run.steps.items[i];
        step->launch = out->launches.items[i];
        step->guessed = !step->runs && step->launch.arguments.count;
        step->runs |= step->guessed;
    }
    if ((reply->problem = prepare(&run)))
        return;

    start = kiln_nanoseconds();
    reply->problem = first_pass(&run);
    out->first = kiln_nanoseconds() - start;
    if (!reply->problem && !(reply->problem = read_results(out, &run)))
        out->steady = steady_pass(&run);
}
