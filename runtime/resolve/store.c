#include "runtime/resolve/store.h"

#include "cache/unit/features.h"
#include "runtime/clock.h"
#include "runtime/drivers/traits.h"
#include "runtime/fork.h"
#include "runtime/opencl/export.h"
#include "runtime/thread.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    GRACE_NANOSECONDS = 500000000,
    EXPORT_NANOSECONDS = 2000000000 /* an export that takes longer is taken to be hung */
};

/* Owns all that it needs, so that it can outlive its runtime. */
struct job {
    struct kiln_chore chore;
    struct kiln_local local;
    cl_device_id device;
    bool replace;
    bool log;
    struct kiln_cached cached;
};

/* Global, since an exit handler has no other way to find the pending work. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct kiln_chore *chores; /* the thread runs while there are any, and works on the first */
    cl_program exporting;      /* what the thread is passing to the driver now */
    uint64_t deadline;
    uint64_t last_call; /* the deadline of an export that exit found under way */
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Deadlines are on the monotonic clock. A program's own constructors may store already. */
__attribute__((constructor(101))) static void make_condition(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&queue.changed, &attributes);
    pthread_condattr_destroy(&attributes);
}

/* The parent's chores are the parent's to finish, and may be half made: the child starts anew. */
KILN_AFTER_FORK(empty_queue)
{
    kiln_lock_reset(&queue.lock);
    make_condition();
    queue.chores = NULL;
    queue.exporting = NULL;
    queue.last_call = 0;
}

static bool export_entry(struct job *job, cl_program program, struct kiln_arena *arena)
{
    struct kiln_entry entry = {.state = KILN_ENTRY_PLAIN};
    struct kiln_bytes binary;
    if (kiln_export_kernels(&entry.kernels, job->chore.cl, program, job->device, arena) ||
        kiln_export_binary(&binary, job->chore.cl, program, job->device, arena))
        return false;
    entry.log = kiln_build_log(job->chore.cl, program, job->device, arena);
    kiln_cached_add_entry(&job->cached, entry, binary, (struct kiln_bytes){0});
    return true;
}

/* Takes the job's program, unless it was withdrawn, and releases it. */
static bool export_program(struct job *job, bool wanted, struct kiln_arena *arena)
{
    pthread_mutex_lock(&queue.lock);
    cl_program program = queue.exporting = job->chore.program;
    job->chore.program = NULL;
    pthread_mutex_unlock(&queue.lock);
    if (!program)
        return false;
    const bool exported = wanted && export_entry(job, program, arena);
    job->chore.cl->clReleaseProgram(program);
    pthread_mutex_lock(&queue.lock);
    queue.exporting = NULL;
    pthread_cond_broadcast(&queue.changed);
    pthread_mutex_unlock(&queue.lock);
    return exported;
}

/* The source goes first, so that it is there for `kiln cache finish` if the export never ends. */
static void run_job(struct kiln_chore *chore)
{
    struct job *job = (struct job *)chore;
    struct kiln_arena arena = {0};
    const struct kiln_key key = kiln_entry_key(job->cached.variant, job->cached.target);
    const struct kiln_bundle *old = NULL;
    kiln_error *error = NULL;
    kiln_status status = KILN_OK;
    if (job->replace || kiln_local_read(&old, &job->local, key, false, &arena, NULL) != KILN_OK)
        status = kiln_cached_write(&job->cached, &job->local, &error);
    /* Another process has stored a binary by now, or `kiln cache finish` found that none works. */
    const bool settled = old && kiln_bundle_count(old, KILN_ENTRIES);
    if (export_program(job, status == KILN_OK && !settled, &arena))
        status = kiln_cached_write(&job->cached, &job->local, &error);
    if (status != KILN_OK && job->log)
        fprintf(stderr, "kiln: not stored in the local cache: %s\n", kiln_error_message(error));
    kiln_error_free(error);
    kiln_arena_release(&arena);
}

static void destroy_job(struct kiln_chore *chore)
{
    struct job *job = (struct job *)chore;
    if (chore->program)
        chore->cl->clReleaseProgram(chore->program);
    kiln_cached_release(&job->cached);
    free(job->local.folder);
    free(job);
}

static void *work(void *first)
{
    for (struct kiln_chore *chore = first, *next; chore; chore = next) {
        chore->run(chore);
        pthread_mutex_lock(&queue.lock);
        next = queue.chores = chore->next;
        chore->destroy(chore); /* its program is gone, so this does not call the driver */
        pthread_cond_broadcast(&queue.changed);
        pthread_mutex_unlock(&queue.lock);
    }
    return NULL;
}

/* With the lock held. False once the deadline has passed. */
static bool await_change(uint64_t deadline)
{
    const struct timespec until = {(time_t)(deadline / 1000000000), (long)(deadline % 1000000000)};
    return !pthread_cond_timedwait(&queue.changed, &queue.lock, &until);
}

void kiln_store_wait(void)
{
    pthread_mutex_lock(&queue.lock);
    const uint64_t deadline = queue.deadline;
    while (queue.chores && await_change(deadline))
        ;
    pthread_mutex_unlock(&queue.lock);
}

/* Releases what the chores hold of one program, or with NULL of all. Unlocks for each release. */
static void let_go(cl_program only)
{
    for (struct kiln_chore *chore = queue.chores; chore;) {
        cl_program program = chore->program;
        if (!program || (only && program != only)) {
            chore = chore->next;
            continue;
        }
        const cl_icd_dispatch *cl = chore->cl;
        chore->program = NULL;
        pthread_mutex_unlock(&queue.lock);
        cl->clReleaseProgram(program);
        pthread_mutex_lock(&queue.lock);
        chore = queue.chores;
    }
}

void kiln_store_stop(void)
{
    kiln_store_wait();
    pthread_mutex_lock(&queue.lock);
    /* The driver is about to be torn down: start no more exports, and see the last one out. */
    let_go(NULL);
    if (!queue.last_call)
        queue.last_call = kiln_nanoseconds() + EXPORT_NANOSECONDS;
    while (queue.exporting && await_change(queue.last_call))
        ;
    pthread_mutex_unlock(&queue.lock);
}

void kiln_store_withdraw(cl_program program)
{
    pthread_mutex_lock(&queue.lock);
    let_go(program);
    while (queue.exporting && (!program || queue.exporting == program))
        pthread_cond_wait(&queue.changed, &queue.lock);
    pthread_mutex_unlock(&queue.lock);
}

static bool enqueue(struct kiln_chore *chore)
{
    /* Registered each time, so that it runs before the destructors that this build registered. */
    if (atexit(kiln_store_stop))
        return false;
    pthread_mutex_lock(&queue.lock);
    struct kiln_chore **last = &queue.chores;
    while (*last)
        last = &(*last)->next;
    pthread_t thread;
    const bool queued =
        queue.chores || (kiln_thread_start(&thread, work, chore) && !pthread_detach(thread));
    if (queued) {
        *last = chore;
        queue.deadline = kiln_nanoseconds() + GRACE_NANOSECONDS;
    }
    pthread_mutex_unlock(&queue.lock);
    return queued;
}

void kiln_store_later(struct kiln_chore *chore)
{
    if (!enqueue(chore))
        chore->destroy(chore);
}

void kiln_store_describe(struct kiln_cached *cached, const struct kiln_miss *miss)
{
    const struct kiln_wanted *wanted = miss->wanted;
    struct kiln_program program = wanted->program;
    struct kiln_variant variant = {.key = wanted->key,
                                   .options = wanted->own_options,
                                   .optional = true,
                                   .may_fail = miss->failed};
    if (!*program.name &&
        !kiln_unit_to_program(&program, &variant.options, &wanted->unit, &cached->arena)) {
        cached->failed = true;
        return;
    }
    variant.program = program.name;
    kiln_cached_describe(cached, &miss->device->target, &program, &variant, &wanted->unit);
}

/* The driver read the headers for itself, and one may have changed since they were keyed. */
static bool still_keyed(const struct kiln_wanted *wanted)
{
    if (!wanted->original ||
        (!strstr(wanted->original, "include") && !wanted->options.forced.count))
        return true;
    struct kiln_arena arena = {0};
    struct kiln_wanted now;
    const bool same = !kiln_catalog_text(&now, wanted->original, wanted->original_options,
                                         wanted->dialect, &arena, NULL) &&
                      kiln_key_equal(now.key, wanted->key);
    kiln_arena_release(&arena);
    return same;
}

static void store(const struct kiln_resolver *resolver, const struct kiln_miss *miss,
                  cl_program program)
{
    if (!resolver->local.folder || resolver->flags & KILN_FLAG_DISABLE || miss->wanted->unkeyable ||
        kiln_binary_shortfall(&miss->device->target, &miss->wanted->unit))
        return;
    if (resolver->learn) {
        resolver->learn(miss);
        return;
    }
    struct job *job = still_keyed(miss->wanted) ? calloc(1, sizeof *job) : NULL;
    if (!job)
        return;
    job->chore = (struct kiln_chore){run_job, destroy_job, .cl = resolver->cl};
    job->local = (struct kiln_local){strdup(resolver->local.folder), resolver->local.limit};
    job->device = miss->device->id;
    job->replace = miss->refused;
    job->log = resolver->flags & KILN_FLAG_LOG;
    kiln_store_describe(&job->cached, miss);
    if (program && !miss->wanted->unverified && kiln_unit_needs_no_probe(&miss->wanted->unit) &&
        !kiln_traits_of(&miss->device->target)->exports_only_alone &&
        !resolver->cl->clRetainProgram(program))
        job->chore.program = program;
    if (job->local.folder)
        kiln_store_later(&job->chore);
    else
        destroy_job(&job->chore);
}

void kiln_store_program(const struct kiln_resolver *resolver, const struct kiln_device *device,
                        const struct kiln_wanted *wanted, cl_program program, kiln_reason reason)
{
    const bool refused = reason == KILN_REASON_DAMAGED || reason == KILN_REASON_REJECTED;
    store(resolver, &(struct kiln_miss){device, wanted, .refused = refused}, program);
}

void kiln_store_failure(const struct kiln_resolver *resolver, const struct kiln_device *device,
                        const struct kiln_wanted *wanted)
{
    store(resolver, &(struct kiln_miss){device, wanted, .failed = true}, NULL);
}
