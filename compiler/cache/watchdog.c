#include "compiler/cache/watchdog.h"

#include "cache/invariant.h"
#include "cache/system.h"
#include "compiler/cache/control_group.h"
#include "runtime/host/thread.h"
#include "runtime/layer/learn/machine_switch.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    TICK_MICROSECONDS = 100000,
    QUICK_TICK_MICROSECONDS = 10000, /* near a control group's limit, past which the program dies */
    MOST_GROWTH = 1 << 30,           /* of a compiler, in a tick */
    LEAST_ROOM = 128 << 20,
    GRACE_SECONDS = 30 /* for an interrupted job to clean up */
};

/* What the workers have used. */
struct usage {
    uint64_t memory;
    double seconds; /* of processor time */
    bool runnable;
};

static struct caps caps;
static const struct kiln_local *cache;

static struct step {
    const char *scratch; /* NULL between steps */
    const char *stop_reason;
    double seconds;
} step;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool read_line(char *line, int size, pid_t process, const char *name)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)process, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const bool read = fgets(line, size, file);
    fclose(file);
    return read;
}

/* The number after so many spaces. */
static uint64_t field(const char *text, unsigned spaces)
{
    for (; text && spaces; spaces--)
        if ((text = strchr(text, ' ')))
            text++;
    return text ? strtoull(text, NULL, 10) : 0;
}

/* See proc(5). Pages of files do not count: the kernel can take them back. */
static void add_usage(struct usage *usage, pid_t process)
{
    enum {
        FIRST_TIME = 12, /* its own and its children's, counted from the end of its name */
        LAST_TIME = 15,
        RESIDENT = 1,
        OF_FILES = 2
    };
    char line[1024];
    const char *rest = read_line(line, sizeof line, process, "stat") ? strrchr(line, ')') : NULL;
    usage->runnable |= rest && !strncmp(rest, ") R", 3);
    for (unsigned i = FIRST_TIME; i <= LAST_TIME; i++)
        usage->seconds += (double)field(rest, i) / (double)sysconf(_SC_CLK_TCK);
    if (read_line(line, sizeof line, process, "statm"))
        usage->memory += (field(line, RESIDENT) - field(line, OF_FILES)) * (uint64_t)getpagesize();
}

static struct usage visit_workers(bool ending)
{
    struct usage usage = {0};
    struct kiln_listing *listing = kiln_system_listing_open("/proc");
    if (!listing)
        return usage;
    const pid_t job = getpid();
    for (const char *name; (name = kiln_system_listing_next(listing));) {
        const pid_t process = (pid_t)strtol(name, NULL, 10);
        if (process <= 0 || process == job || getsid(process) != job)
            continue;
        if (ending)
            kill(process, SIGKILL);
        else
            add_usage(&usage, process);
    }
    kiln_system_listing_close(listing);
    return usage;
}

static uint64_t scratch_bytes;

static int add_file(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)path, (void)place;
    if (kind != FTW_NS)
        scratch_bytes += (uint64_t)info->st_blocks * 512;
    return 0;
}

static const char *judge(const struct usage *usage, uint64_t room)
{
    if (access(step.scratch, F_OK))
        return "its folder was removed";
    if (usage->memory > room)
        return "it took too much of the memory that its control group had left";
    if (usage->memory > caps.memory)
        return "it took too much memory (see KILN_LEARN_MEMORY)";
    if (step.seconds > caps.step)
        return "it took too long (see KILN_LEARN_SECONDS)";
    if (!kiln_local_has_room(cache, 0))
        return "the disk is nearly full";
    scratch_bytes = 0;
    nftw(step.scratch, add_file, 16, FTW_PHYS | FTW_MOUNT);
    return scratch_bytes > caps.scratch ? "the driver wrote too much to the disk" : NULL;
}

/*
 * On a busy machine an idle worker hardly runs, and that is no fault of the build's. Takes the time
 * since the last check, and returns the time until the next.
 */
static useconds_t check_step(useconds_t waited)
{
    static double used_before;
    const double tick = waited / 1e6;
    const uint64_t room = control_groups_room(caps.groups);
    if (!step.stop_reason) {
        const struct usage usage = visit_workers(false);
        if (!usage.runnable)
            step.seconds += tick;
        else if (usage.seconds > used_before)
            step.seconds += usage.seconds - used_before;
        used_before = usage.seconds;
        step.stop_reason = judge(&usage, room);
    }
    if (step.stop_reason)
        visit_workers(true);
    return room < MOST_GROWTH ? QUICK_TICK_MICROSECONDS : TICK_MICROSECONDS;
}

static void *watch(void *unused)
{
    const uint64_t start = kiln_system_nanoseconds();
    for (useconds_t tick = TICK_MICROSECONDS;; usleep(tick)) {
        const uint64_t age = (kiln_system_nanoseconds() - start) / 1000000000;
        if (caps.for_machine && age < caps.lifetime && !kiln_machine_is_on())
            caps.lifetime = (unsigned)age;
        if (age >= caps.lifetime + GRACE_SECONDS) {
            visit_workers(true);
            _exit(EXIT_FAILURE);
        }
        if (age >= caps.lifetime)
            kill(getpid(), SIGTERM);
        pthread_mutex_lock(&lock);
        tick = step.scratch ? check_step(tick) : TICK_MICROSECONDS;
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

bool watchdog_start(struct caps given, const struct kiln_local *local)
{
    caps = given;
    cache = local;
    pthread_t thread;
    return kiln_thread_start(&thread, watch, NULL);
}

bool watchdog_allows_start(void)
{
    return control_groups_room(caps.groups) >= LEAST_ROOM;
}

void watchdog_begin(const char *scratch)
{
    pthread_mutex_lock(&lock);
    KILN_ASSERT(scratch && !step.scratch);
    step = (struct step){.scratch = scratch};
    pthread_mutex_unlock(&lock);
}

const char *watchdog_end(void)
{
    pthread_mutex_lock(&lock);
    KILN_ASSERT(step.scratch);
    const char *stop_reason = step.stop_reason;
    step = (struct step){0};
    pthread_mutex_unlock(&lock);
    return stop_reason;
}
