#include "runtime/layer/learn/jobs.h"

#include "cache/file.h"
#include "cache/system.h"
#include "runtime/host/processors.h"
#include "runtime/layer/learn/spawn.h"
#include "runtime/layer/learn/work_queue.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef KILN_BINDIR_FROM_LIBDIR
#define KILN_BINDIR_FROM_LIBDIR "../bin"
#endif

/* What was put into the program is not for the job. */
static bool is_passed_on(const char *assignment)
{
    static const char *const dropped[] = {"LD_PRELOAD=", "LD_AUDIT=",      "LD_DEBUG",
                                          "LD_PROFILE",  "OPENCL_LAYERS=", "KILN_RUN_"};
    for (size_t i = 0; i < KILN_COUNT(dropped); i++)
        if (!strncmp(assignment, dropped[i], strlen(dropped[i])))
            return false;
    return true;
}

static char **filter_environment(struct kiln_arena *arena)
{
    char *const *from = environ;
    size_t count = 0, kept = 0;
    while (from && from[count])
        count++;
    char **copy = kiln_arena_array(arena, count + 1, sizeof *copy);
    for (size_t i = 0; copy && i < count && from[i]; i++)
        if (is_passed_on(from[i]))
            copy[kept++] = from[i];
    return copy;
}

/*
 * The library that holds the table with which the handle starts, or "". Links are not followed: the
 * driver is known by the name that it was loaded under. To be freed; NULL when memory runs out.
 */
static char *driver_library(cl_device_id device)
{
    const cl_icd_dispatch *table = *(const cl_icd_dispatch *const *)device;
    Dl_info info;
    const bool found = dladdr(table, &info) || dladdr((void *)table->clGetDeviceInfo, &info);
    return found && *info.dli_fname ? kiln_absolute_path(info.dli_fname) : strdup("");
}

/* Relative to this library, so that an installed tree can be moved. NULL if it has been removed. */
static char *find_command(struct kiln_arena *arena)
{
    /* As installed, with the modules in a folder of their own, and as built. */
    static const char *const places[] = {KILN_BINDIR_FROM_LIBDIR, ("../" KILN_BINDIR_FROM_LIBDIR),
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

static bool spawn(const struct kiln_device *device, const struct kiln_local *local,
                  const char *purpose, int claim)
{
    struct kiln_arena arena = {0};
    struct kiln_key_text target = kiln_key_to_text(device->key);
    char *command = find_command(&arena), *library = driver_library(device->id);
    char *processors = kiln_arena_format(&arena, "%u", kiln_processors_usable());
    char *const arguments[] = {command, KILN_JOB_ARGUMENT, local->folder,   target.text,
                               library, processors,        (char *)purpose, NULL};
    char *const *environment = filter_environment(&arena);
    const bool started = command && library && environment &&
                         kiln_spawn_unseen(arguments, environment, claim, KILN_JOB_CLAIM);
    free(library);
    kiln_arena_release(&arena);
    return started;
}

/* The job inherits the claim, so no second one starts while the first is on its way. */
void kiln_job_ensure(const struct kiln_device *device, const struct kiln_local *local,
                     const char *purpose)
{
    const int locks = kiln_can_spawn_unseen() ? kiln_work_queue_open_locks(local) : -1;
    if (locks < 0)
        return;
    if (kiln_work_queue_claim(local, locks, device->key) && !spawn(device, local, purpose, locks))
        kiln_work_queue_unlock(locks);
    kiln_system_close(locks);
}
