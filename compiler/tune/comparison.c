#include "compiler/tune/comparison.h"

#include "compiler/drivers/driver.h"
#include "compiler/tune/test_launch.h"
#include "compiler/tune/testbed.h"
#include "runtime/core/opencl/info.h"
#include "runtime/host/loader.h"
#include "runtime/tune/timing.h"

#include <stdlib.h>

enum {
    RUNS = 3 /* on each set of data, since a data race shows by chance */
};

struct comparison {
    struct kiln_stopwatch stopwatch;
    const struct request *request;
    const struct session *session;
    struct kiln_arena *arena;
    cl_command_queue queue;
    size_t launch_count;
    struct attempt *attempts; /* by candidate, then by launch */
    struct testbed *beds;     /* one for each launch */
    const char *kernel_names; /* of the default, as the driver lists them */
};

static struct attempt attempt_of(const struct comparison *comparison, size_t candidate,
                                 size_t launch)
{
    return comparison->attempts[candidate * comparison->launch_count + launch];
}

static kiln_status build_candidate(struct comparison *comparison, size_t index, const char *source,
                                   kiln_error **error)
{
    const struct kiln_variant *candidate = &comparison->request->candidates.items[index];
    const struct session *session = comparison->session;
    const bool guess = !index && comparison->request->guess;
    const char *options =
        FORMAT(comparison->arena, "%s%s", candidate->options, guess ? " -cl-kernel-arg-info" : "");
    cl_program program;
    kiln_status status = kiln_build_source(&program, &kiln_loader, session->context,
                                           session->device.id, source, options, "it", error);
    if (status != KILN_OK)
        return status;
    if (!index)
        status = kiln_check(kiln_info_text(&comparison->kernel_names, &kiln_loader,
                                           (struct kiln_subject){.program = program},
                                           CL_PROGRAM_KERNEL_NAMES, comparison->arena),
                            "clGetProgramInfo", error);
    for (size_t i = 0; status == KILN_OK && i < comparison->launch_count; i++) {
        struct attempt *attempt = &comparison->attempts[index * comparison->launch_count + i];
        attempt->launch = &candidate->launches.items[i];
        status = create_launched_kernel(&attempt->kernel, program, attempt->launch, error);
    }
    kiln_loader.clReleaseProgram(program);
    return status;
}

static kiln_status comparison_open(struct comparison *comparison, kiln_error **error)
{
    const struct request *request = comparison->request;
    const struct session *session = comparison->session;
    struct kiln_arena *arena = comparison->arena;
    const size_t launches = comparison->launch_count = request->candidates.items[0].launches.count;
    comparison->attempts = NEW(arena, struct attempt, request->candidates.count * launches);
    comparison->beds = NEW(arena, struct testbed, launches);
    cl_int code;
    comparison->queue = kiln_loader.clCreateCommandQueue(session->context, session->device.id,
                                                         CL_QUEUE_PROFILING_ENABLE, &code);
    kiln_status status = kiln_check(code, "clCreateCommandQueue", error);

    const struct kiln_bytes text = request->unit.contents;
    const char *source = must(kiln_arena_text(arena, (const char *)text.data, text.size));
    for (size_t i = 0; status == KILN_OK && i < request->candidates.count; i++)
        status = build_candidate(comparison, i, source, error);
    for (size_t i = 0; status == KILN_OK && i < launches; i++)
        status = testbed_open(&comparison->beds[i], session->context, comparison->queue,
                              attempt_of(comparison, 0, i), request->guess,
                              strtod(request->tolerance, NULL), arena, error);
    return status;
}

static void comparison_close(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->launch_count; i++)
        testbed_close(&comparison->beds[i]);
    for (size_t i = 0; i < comparison->request->candidates.count * comparison->launch_count; i++)
        if (comparison->attempts[i].kernel)
            kiln_loader.clReleaseKernel(comparison->attempts[i].kernel);
    if (comparison->queue)
        kiln_loader.clReleaseCommandQueue(comparison->queue);
}

/* Sets `*flaw` if the candidate disagrees in this launch, or if it could not be seen to. */
static kiln_status check_launch(const char **flaw, struct comparison *comparison, size_t candidate,
                                size_t launch, kiln_error **error)
{
    struct testbed *bed = &comparison->beds[launch];
    const struct attempt standard = attempt_of(comparison, 0, launch);
    const int sets = comparison->request->guess ? 2 : 1;
    kiln_status status = KILN_OK;
    bool telling = false;
    for (int set = 0; status == KILN_OK && !*flaw && set < sets; set++) {
        status = testbed_expect(&telling, bed, standard, set > 0, error);
        for (int run = 0; status == KILN_OK && !*flaw && run < RUNS; run++)
            status = testbed_check(flaw, bed, attempt_of(comparison, candidate, launch), error);
    }
    if (*flaw && !candidate)
        *flaw = FORMAT(comparison->arena, "the result of %s differs from run to run",
                       standard.launch->kernel);
    else if (!*flaw && !telling)
        *flaw = FORMAT(comparison->arena,
                       "on test data %s changes nothing, or writes one value everywhere",
                       standard.launch->kernel);
    return status;
}

static kiln_status check_candidate(const char **flaw, struct comparison *comparison,
                                   size_t candidate, kiln_error **error)
{
    kiln_status status = KILN_OK;
    for (size_t i = 0; status == KILN_OK && !*flaw && i < comparison->launch_count; i++)
        status = check_launch(flaw, comparison, candidate, i, error);
    return status;
}

/* The macros are the whole program's, so they may change any of its kernels. */
static const char *find_unlaunched_kernel(const struct comparison *comparison)
{
    for (char *rest = FORMAT(comparison->arena, "%s", comparison->kernel_names); rest;) {
        const char *name = strsep(&rest, ";");
        bool launched = false;
        KILN_EACH (const struct kiln_launch, launch,
                   comparison->request->candidates.items[0].launches)
            launched |= !strcmp(launch->kernel, name);
        if (!launched)
            return FORMAT(comparison->arena, "no launch with `args` would show a change in %s",
                          name);
    }
    return NULL;
}

static kiln_status time_candidate(uint64_t *nanoseconds, struct kiln_stopwatch *stopwatch,
                                  size_t candidate, kiln_error **error)
{
    const struct comparison *comparison = (const struct comparison *)stopwatch;
    kiln_status status = KILN_OK;
    *nanoseconds = 0;
    for (size_t i = 0; status == KILN_OK && i < comparison->launch_count; i++) {
        uint64_t time = 0;
        status =
            testbed_time(&time, &comparison->beds[i], attempt_of(comparison, candidate, i), error);
        *nanoseconds += time;
    }
    return status;
}

static kiln_status find_winner(struct finding *out, struct comparison *comparison,
                               kiln_error **error)
{
    const size_t count = comparison->request->candidates.count;
    kiln_status status = KILN_OK;
    bool telling = false;
    for (size_t i = 0; status == KILN_OK && i < comparison->launch_count; i++)
        status = testbed_expect(&telling, &comparison->beds[i], attempt_of(comparison, 0, i), false,
                                error);
    uint64_t warm_up;
    for (size_t i = 0; status == KILN_OK && i < count; i++)
        status = time_candidate(&warm_up, &comparison->stopwatch, i, error);
    struct kiln_fastest fastest = {0};
    if (status == KILN_OK)
        status = kiln_pick_fastest(&fastest, &comparison->stopwatch, count,
                                   (kiln_tuning_level)comparison->request->tuning_level, error);
    *out = (struct finding){.winner = (uint32_t)fastest.winner,
                            .default_time = fastest.default_nanoseconds,
                            .tuned_time = fastest.winner_nanoseconds};
    return status;
}

static kiln_status compare(struct reply *reply, struct comparison *comparison, kiln_error **error)
{
    const struct request *request = comparison->request;
    struct finding *finding = &reply->finding;
    if (request->candidates.count == 1) {
        finding->doubt = find_unlaunched_kernel(comparison);
        return check_candidate(&finding->doubt, comparison, 0, error);
    }
    if (request->tuning_level == KILN_TUNING_NONE)
        return check_candidate(&reply->problem, comparison, request->candidates.count - 1, error);
    const kiln_status status = find_winner(finding, comparison, error);
    if (status != KILN_OK || !finding->winner)
        return status;
    return check_candidate(&finding->doubt, comparison, finding->winner, error);
}

void serve_comparison(struct reply *reply, const struct session *session,
                      const struct request *request, struct kiln_arena *arena)
{
    struct comparison comparison = {{time_candidate}, request, session, .arena = arena};
    kiln_error *error = NULL;
    kiln_status status = comparison_open(&comparison, &error);
    reply->compile_error = status == KILN_ERROR_BUILD;
    if (status == KILN_OK)
        status = compare(reply, &comparison, &error);
    if (status != KILN_OK) {
        reply->problem = FORMAT(arena, "%s", kiln_error_message(error));
        reply->log = driver_relocate_log(session, kiln_error_log(error), &request->unit, arena);
    }
    kiln_error_free(error);
    comparison_close(&comparison);
}
