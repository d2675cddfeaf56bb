#include "compiler/cache/await.h"

#include "cache/system.h"
#include "compiler/memory.h"
#include "runtime/layer/learn/work_queue.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TICK_MICROSECONDS = 20000,
    IDLE_TICKS = 2, /* a job that is about to end may find more work, and claim again */
    ENDING_TICKS = 250
};

bool await_cache_jobs(const struct kiln_local *local)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < KILN_COUNT(fatal); i++) {
        struct sigaction action;
        if (!sigaction(fatal[i], NULL, &action) && action.sa_handler != SIG_IGN)
            sigaddset(&signals, fatal[i]);
    }
    const struct timespec tick = {.tv_nsec = TICK_MICROSECONDS * 1000L};
    for (unsigned idle = 0; (idle = kiln_work_queue_is_busy(local) ? 0 : idle + 1) < IDLE_TICKS;)
        if (sigtimedwait(&signals, NULL, &tick) > 0)
            return false;
    return true;
}

static bool has_job_arguments(const char *process)
{
    static const char last[] = "\0" KILN_JOB_FOR_MACHINE;
    char path[NAME_MAX + 16], words[3 * PATH_MAX];
    snprintf(path, sizeof path, "/proc/%s/cmdline", process);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const ssize_t size = read(fd, words, sizeof words - 1);
    close(fd);
    if (size < (ssize_t)sizeof last)
        return false;
    words[size] = 0;
    return !memcmp(words + size - sizeof last, last, sizeof last) &&
           !strcmp(words + strlen(words) + 1, KILN_JOB_ARGUMENT);
}

/* A container has a switch of its own. */
static bool has_same_mounts(const char *process)
{
    char path[NAME_MAX + 16];
    snprintf(path, sizeof path, "/proc/%s/ns/mnt", process);
    struct stat theirs, own;
    return !stat(path, &theirs) && !stat("/proc/self/ns/mnt", &own) && theirs.st_ino == own.st_ino;
}

static size_t count_machine_jobs(void)
{
    size_t count = 0;
    struct kiln_listing *listing = kiln_system_listing_open("/proc");
    if (!listing)
        return 0;
    for (const char *name; (name = kiln_system_listing_next(listing));)
        count += *name >= '1' && *name <= '9' && has_job_arguments(name) && has_same_mounts(name);
    kiln_system_listing_close(listing);
    return count;
}

size_t await_machine_jobs(void)
{
    size_t count;
    for (unsigned ticks = 0; (count = count_machine_jobs()) && ticks < ENDING_TICKS; ticks++)
        usleep(TICK_MICROSECONDS);
    return count;
}
