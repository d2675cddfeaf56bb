#include "compiler/cache/background_finish.h"

#include "cache/fail.h"
#include "cache/output.h"
#include "compiler/cache/entries.h"
#include "compiler/cache/finish.h"
#include "compiler/cache/learn_requests.h"
#include "compiler/cache/watchdog.h"
#include "compiler/drivers/driver.h"
#include "compiler/folder.h"
#include "compiler/interrupt.h"
#include "compiler/worker/devices.h"

#include <stdlib.h>
#include <unistd.h>

struct pass {
    const struct background_job *job;
    struct kiln_arena arena;
    const char *scratch;
    struct cache_finish finish;

    /* The driver is started once, for the first entry that needs it. */
    bool started;
    const char *problem; /* why it cannot be used, or NULL */
    bool postponed;      /* that reason may pass, so it counts as no attempt */
    struct device device;
};

/* Ends a step of the watchdog's. Returns why it failed, or NULL, and frees `error`. */
static const char *end_step(struct pass *pass, kiln_error *error)
{
    const char *problem = watchdog_end();
    if (!problem && error)
        problem = FORMAT(&pass->arena, "%s", kiln_error_message(error));
    kiln_error_free(error);
    return problem;
}

static kiln_status renew_workers(struct pass *pass, kiln_error **error)
{
    pool_free(pass->finish.pool);
    return pool_create(&pass->finish.pool, (struct pool_settings){1, 0, pass->scratch}, error);
}

static kiln_status find_device(struct pass *pass, kiln_error **error)
{
    struct devices all;
    const kiln_status status =
        devices_list(&all, pass->finish.pool, (struct kiln_texts){0}, &pass->arena, error);
    KILN_EACH (const struct device, device, all) {
        if (kiln_key_equal(device->key, pass->job->target)) {
            pass->device = *device;
            return KILN_OK;
        }
    }
    return status ? status
                  : KILN_FAIL(error, KILN_ERROR_NOT_FOUND,
                              "the program's device was not there for the background job");
}

/*
 * The program may have had a loader, or a list of drivers, of its own, so its very driver is
 * named. Only if that library is not one that a loader can start does the environment's list count.
 */
static kiln_status find_in_driver(struct pass *pass, kiln_error **error)
{
    const char *inherited = pass->job->vendors;
    const char *own = FORMAT(&pass->arena, "%s/driver.icd", pass->scratch);
    const char *line = FORMAT(&pass->arena, "%s\n", pass->job->library);
    must_succeed(!setenv("OCL_ICD_VENDORS", pass->scratch, 1));
    kiln_status status = kiln_output_save(own, kiln_text_bytes(line), error);
    if (status != KILN_OK || find_device(pass, NULL) == KILN_OK)
        return status;
    must_succeed(
        !(inherited ? setenv("OCL_ICD_VENDORS", inherited, 1) : unsetenv("OCL_ICD_VENDORS")));
    return find_device(pass, error);
}

/* A program that starts meanwhile would get no context. */
static const char *why_device_is_not_shared(struct pass *pass)
{
    if (!driver_of(&pass->device.target)->why_not_shared)
        return NULL;
    struct task task = {.request = {.kind = REQUEST_DEVICES, .target = pass->device.key},
                        .arena = pass->arena};
    pool_run(pass->finish.pool, &task);
    pass->arena = task.arena;
    return *task.reply.problem ? task.reply.problem : NULL;
}

static void postpone(struct pass *pass, const char *why)
{
    pass->problem = FORMAT(&pass->arena, "%s: run `kiln cache finish` later", why);
    pass->postponed = true;
}

static void start_driver(struct pass *pass)
{
    pass->started = true;
    if (!watchdog_allows_start()) {
        postpone(pass, "the program's control group has too little memory left");
        return;
    }
    kiln_error *error = NULL;
    const char *taken = NULL;
    watchdog_begin(pass->scratch);
    if (renew_workers(pass, &error) == KILN_OK && find_in_driver(pass, &error) == KILN_OK)
        taken = why_device_is_not_shared(pass);
    pass->problem = end_step(pass, error);
    if (taken && !pass->problem)
        postpone(pass, taken);
}

/* New workers get what the driver compiles at its start from a listing of their own pool. */
static bool restart_driver(struct pass *pass)
{
    kiln_error *error = NULL;
    watchdog_begin(pass->scratch);
    if (renew_workers(pass, &error) == KILN_OK)
        find_device(pass, &error);
    return !end_step(pass, error);
}

/* Returns why it gave nothing that is worth keeping, or NULL. */
static const char *build(struct pass *pass, struct pending *pending)
{
    if (pass->problem)
        return pass->problem;
    kiln_error *error = NULL;
    watchdog_begin(pass->scratch);
    cache_build(&pass->finish, pending, 1, &pass->device, &error);
    const char *problem = end_step(pass, error);
    const struct kiln_entry *entry = &pending->cached.entry;
    if (!problem && !cached_is_settled(&pending->cached))
        problem = entry->note && *entry->note ? entry->note : "it cannot be built from its entry";
    if (problem && !restart_driver(pass))
        pass->problem = problem;
    return problem;
}

static bool is_there(const struct cached *cached, const struct kiln_local *local)
{
    return cache_has(local, kiln_entry_key(cached->variant.key, cached->target_key));
}

/* The cache evicts at once an entry that is larger than its limit. */
static bool is_kept(const struct cached *cached, const struct kiln_local *local)
{
    return cached_save(cached, local, NULL) == KILN_OK && is_there(cached, local);
}

/*
 * The attempt is on the disk before it starts, in case it takes the machine down. A first binary
 * leaves it there, since the program may yet refuse that binary and ask again.
 */
static void attempt(struct pass *pass, struct pending *pending)
{
    const struct kiln_local *local = &pass->job->local;
    struct cached *cached = &pending->cached;
    const bool had_binary = cached->binary.size;
    cached->is_learned = true;
    struct cached before = *cached;
    before.learned.attempts++;
    if (before.learned.attempts > KILN_LEARNING_ATTEMPTS || cached_save(&before, local, NULL))
        return;

    const char *problem = build(pass, pending);
    /* What the user has cleared away meanwhile does not come back. */
    if (!is_there(&before, local))
        return;
    cached->learned = (struct kiln_learned){.attempts = before.learned.attempts - had_binary};
    if (!problem && is_kept(cached, local))
        return;
    if (interrupted())
        before.learned.attempts--;
    else if (!had_binary)
        before.entry = (struct kiln_entry){
            .state = KILN_ENTRY_FAILED,
            .note = problem ? problem : "there is no room for its binary in the cache"};
    cached_save(&before, local, NULL);
}

static void note_postponement(const struct pass *pass, struct cached *cached)
{
    if (cached->binary.size)
        return;
    cached->entry = (struct kiln_entry){.state = KILN_ENTRY_FAILED, .note = pass->problem};
    cached_save(cached, &pass->job->local, NULL);
}

/* A damaged entry is removed, so that its program can store it again. */
static void consider(struct pass *pass, struct kiln_key key)
{
    const struct kiln_local *local = &pass->job->local;
    struct pending pending = {0};
    struct cached *cached = &pending.cached;
    const kiln_status status = cached_load(cached, local, key, &pending.arena, NULL);
    if (status == KILN_ERROR_FORMAT)
        cache_remove(local, key);
    if (status == KILN_OK && !cached_is_settled(cached) &&
        cached->learned.attempts < KILN_LEARNING_ATTEMPTS) {
        if (!pass->started)
            start_driver(pass);
        const bool wanted = !interrupted() && is_there(cached, local);
        if (wanted && pass->postponed)
            note_postponement(pass, cached);
        else if (wanted)
            attempt(pass, &pending);
    }
    kiln_arena_release(&pending.arena);
}

/* All that the driver writes then lies where the watchdog counts it, and is removed in the end. */
static bool enter_scratch(struct pass *pass)
{
    static const char *const moved[] = {"TMPDIR", "OPENCL_LAYER_PATH"};
    if (folder_make_scratch(&pass->scratch, pass->job->workplace, &pass->arena, NULL) != KILN_OK)
        return false;
    for (size_t i = 0; i < KILN_COUNT(moved); i++)
        must_succeed(!setenv(moved[i], pass->scratch, 1));
    return !chdir(pass->scratch);
}

bool background_finish(const struct background_job *job)
{
    struct pass pass = {job, .finish = {&job->local, .jobs = 1, .quiet = true}};
    interrupts_hold();
    const struct learn_requests requests =
        learn_requests_take(&job->local, job->target, &pass.arena);
    if (requests.count && enter_scratch(&pass))
        KILN_EACH (const struct kiln_key, key, requests)
            if (!interrupted() && kiln_local_has_room(&job->local, 0))
                consider(&pass, *key);
    pool_free(pass.finish.pool);
    if (pass.scratch)
        folder_remove(pass.scratch);
    kiln_arena_release(&pass.arena);
    interrupts_release();
    return requests.count;
}
