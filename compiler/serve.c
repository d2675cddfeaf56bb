#include "compiler/serve.h"

#include "compiler/bench/measure.h"
#include "compiler/drivers/driver.h"
#include "compiler/drivers/own_code.h"
#include "compiler/drivers/start_code.h"
#include "compiler/probe/run.h"
#include "compiler/targets/worker.h"
#include "compiler/tune/comparison.h"
#include "compiler/tune/test_launch.h"
#include "compiler/worker/check.h"
#include "compiler/worker/loaded.h"
#include "compiler/worker/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    EXIT_SECONDS = 60 /* the command waits for the end, and a driver may hang there */
};

/* An entry records its driver even when the build has failed, since that may be served too. */
static void compile(struct reply *reply, struct session *session, const struct loaded *loaded,
                    const struct request *request, struct kiln_arena *arena)
{
    serve_compile(reply, session, request, arena);
    const char *problem = loaded_record(&reply->entry.built_with, loaded, &session->device, arena);
    if (problem)
        *reply = (struct reply){.problem = problem};
}

/* Of the device that session_open() would choose. */
static const char *why_not_shared(struct kiln_key target, struct kiln_arena *arena)
{
    const struct found_devices found = session_find_devices(arena);
    KILN_EACH (const struct kiln_device, device, found) {
        const struct driver *driver = driver_of(&device->target);
        if (kiln_key_equal(device->key, target))
            return driver->why_not_shared ? driver->why_not_shared(device->id) : NULL;
    }
    return NULL;
}

/* Other workers get what the drivers have compiled as they started from this one's cache. */
static void list(struct reply *reply, const struct session *session, const struct request *request,
                 struct kiln_arena *arena)
{
    const struct start_code start = start_code_place(session->cache, request->start_code, arena);
    if (request->kind == REQUEST_TARGETS)
        serve_targets(reply, session, request, arena);
    else
        reply->devices = session_list_devices(arena);
    reply->binary = start_code_take(&start, reply->devices, arena);
    if (!kiln_key_equal(request->target, (struct kiln_key){{0}}))
        reply->problem = why_not_shared(request->target, arena);
}

static void answer(struct reply *reply, struct session *session, struct loaded *loaded,
                   const struct request *request, struct kiln_arena *arena)
{
    if (request->kind == REQUEST_DEVICES || request->kind == REQUEST_TARGETS) {
        list(reply, session, request, arena);
        return;
    }
    if (*request->family) {
        serve_family(reply, session, request, arena);
        return;
    }
    if (request->kind == REQUEST_MEASURE) {
        serve_measure(reply, session, request, arena);
        return;
    }
    loaded_note_drivers(loaded, &session->arena);
    if ((reply->problem = session_open(session, request->target)))
        return;
    if (request->kind == REQUEST_COMPILE)
        compile(reply, session, loaded, request, arena);
    else if (request->kind == REQUEST_DIAGNOSE)
        serve_diagnose(reply, session, request, arena);
    else if (request->kind == REQUEST_DRIVER_CODE)
        serve_driver_code(reply, session, arena);
    else if (request->kind == REQUEST_COMPARE)
        serve_comparison(reply, session, request, arena);
    else if (request->kind == REQUEST_CHECK)
        serve_check(reply, session, request, arena);
    else if (request->kind == REQUEST_PROBE)
        serve_probe(reply, session, request, arena);
    else
        serve_tune(reply, session, request, arena);
}

/* A measured process ends as a program does, with the driver's and libkiln's exit handlers. */
static _Noreturn void end_measured_process(void)
{
    alarm(EXIT_SECONDS);
    exit(EXIT_SUCCESS);
}

void serve_if_worker(int argc, char **argv)
{
    if (argc < 3 || argc > 4 || strcmp(argv[1], WORKER_ARGUMENT))
        return;
    prctl(PR_SET_NAME, "kiln-worker");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    fcntl(WORKER_CHANNEL, F_SETFD, FD_CLOEXEC);
    isolate_drivers(argv[2]);
    if (argv[3])
        must_succeed(!setenv("OCL_ICD_VENDORS", argv[3], 1));

    struct session session = {.cache = argv[2]};
    struct loaded loaded = loaded_begin(session.cache, &session.arena);
    for (;;) {
        struct kiln_arena arena = {0};
        struct request request;
        struct reply reply = {0};
        if (!request_receive(&request, WORKER_CHANNEL, &arena))
            _exit(EXIT_SUCCESS);
        answer(&reply, &session, &loaded, &request, &arena);
        reply.absent = reply.problem == session_no_device;
        if (!reply_send(WORKER_CHANNEL, &reply))
            _exit(EXIT_FAILURE);
        kiln_arena_release(&arena);
        if (request.kind == REQUEST_MEASURE && !reply.problem)
            end_measured_process();
    }
}
