#include "runtime/layer/learn/jobs.h"

#include "cache/system.h"
#include "runtime/layer/learn/agenda.h"
#include "runtime/layer/learn/sandbox.h"
#include "runtime/layer/learn/spawn.h"
#include "runtime/opencl/driver_library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef KILN_BINDIR_FROM_LIBDIR
#define KILN_BINDIR_FROM_LIBDIR "../bin"
#endif

struct kiln_job {
    struct kiln_job *next;
    struct kiln_arena arena;
    const struct kiln_local *local;
    struct kiln_key target;
    char *library;
    char **environment;
    _Atomic pid_t due_at_exit; /* the process that owes it, which a forked child is not */
    atomic_bool impossible;
};

/* Only grows. Two threads may each add one for a target, and the claim lets only one run. */
static struct kiln_job *_Atomic jobs;

/* What was put into the program is not for the job. */
static bool is_passed_on(const char *assignment)
{
    static const char *const dropped[] = {"LD_PRELOAD=", "LD_AUDIT=", "LD_DEBUG", "LD_PROFILE",
                                          "OPENCL_LAYERS="};
    for (size_t i = 0; i < KILN_COUNT(dropped); i++)
        if (!strncmp(assignment, dropped[i], strlen(dropped[i])))
            return false;
    return true;
}

static char **copy_environment(struct kiln_arena *arena)
{
    char *const *from = environ;
    size_t count = 0, kept = 0;
    while (from && from[count])
        count++;
    char **copy = kiln_arena_array(arena, count + 1, sizeof *copy);
    for (size_t i = 0; copy && i < count && from[i]; i++)
        if (is_passed_on(from[i]) &&
            !(copy[kept++] = kiln_arena_text(arena, from[i], strlen(from[i]))))
            return NULL;
    return copy;
}

/* Links are not followed: the driver is known by the name that it was loaded under. */
static char *absolute_library(cl_device_id device, struct kiln_arena *arena)
{
    const char *path = kiln_driver_library(device);
    char *here = !*path || *path == '/' ? NULL : kiln_system_current_folder();
    char *whole = kiln_arena_format(arena, "%s%s%s", here ? here : "", here ? "/" : "", path);
    free(here);
    return whole;
}

struct kiln_job *kiln_job_for(const struct kiln_device *device, const struct kiln_local *local)
{
    for (struct kiln_job *job = jobs; job; job = job->next)
        if (kiln_key_equal(job->target, device->key))
            return job;
    struct kiln_arena arena = {0};
    struct kiln_job *job = kiln_arena_array(&arena, 1, sizeof *job);
    if (!job || !(job->library = absolute_library(device->id, &arena)) ||
        !(job->environment = copy_environment(&arena))) {
        kiln_arena_release(&arena);
        return NULL;
    }
    job->arena = arena;
    job->local = local;
    job->target = device->key;
    job->next = jobs;
    while (!atomic_compare_exchange_weak(&jobs, &job->next, job))
        ;
    return job;
}

/* Relative to this library, so that an installed tree can be moved. NULL if it has been removed. */
static char *find_command(struct kiln_arena *arena)
{
    /* As installed, with the modules in a folder of their own, and as built. */
    static const char *const places[] = {KILN_BINDIR_FROM_LIBDIR, "../" KILN_BINDIR_FROM_LIBDIR,
                                         "../bin"};
    Dl_info self;
    char folder[PATH_MAX];
    if (!dladdr(places, &self) || !realpath(self.dli_fname, folder))
        return NULL;
    *strrchr(folder, '/') = 0;
    for (size_t i = 0; i < KILN_COUNT(places); i++) {
        char *path = kiln_arena_format(arena, "%s/%s/kiln", folder, places[i]);
        if (path && !access(path, X_OK))
            return path;
    }
    return NULL;
}

static bool spawn(const struct kiln_job *job, int claim)
{
    struct kiln_arena arena = {0};
    struct kiln_key_text target = kiln_key_to_text(job->target);
    char *const arguments[] = {find_command(&arena), KILN_JOB_ARGUMENT, job->local->folder,
                               target.text,          job->library,      NULL};
    const bool started =
        arguments[0] && kiln_spawn_orphan(arguments, job->environment, claim, KILN_JOB_CLAIM);
    kiln_arena_release(&arena);
    return started;
}

/* The job inherits the claim, so no second one starts while the first is on its way. */
static void start(struct kiln_job *job)
{
    const int locks = kiln_agenda_open_locks(job->local);
    if (locks < 0)
        return;
    if (kiln_agenda_claim(locks, job->target) && (kiln_is_sandboxed() || !spawn(job, locks))) {
        kiln_agenda_unlock(locks);
        job->impossible = true;
    }
    kiln_system_close(locks);
}

void kiln_job_ensure(struct kiln_job *job)
{
    if (job->impossible)
        return;
    if (kiln_adopts_orphans())
        job->due_at_exit = getpid();
    else
        start(job);
}

/* This follows the program's own exit handlers. All that the first process starts ends with it. */
__attribute__((destructor)) static void start_due_jobs(void)
{
    for (struct kiln_job *job = jobs; job; job = job->next)
        if (job->due_at_exit > 1 && job->due_at_exit == getpid() && !kiln_is_sandboxed())
            start(job);
}
