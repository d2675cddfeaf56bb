#include "runtime/layer/learn/spawn.h"

#include "cache/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_BYTES = 64 << 10
};

struct launch {
    char *const *arguments, *const *environment;
    int last_kept; /* of the descriptors */
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
};

bool kiln_adopts_orphans(void)
{
    int adopts = 0;
    return getpid() == 1 || prctl(PR_GET_CHILD_SUBREAPER, &adopts) || adopts;
}

/* The go-between has descriptors of its own, so the program's stay as they are. */
static bool close_on_exec_after(int last_kept)
{
    struct kiln_listing *listing = kiln_system_listing_open("/proc/self/fd");
    if (!listing)
        return false;
    for (const char *name; (name = kiln_system_listing_next(listing));) {
        const int fd = (int)strtol(name, NULL, 10);
        if (fd > last_kept)
            fcntl(fd, F_SETFD, FD_CLOEXEC);
    }
    kiln_system_listing_close(listing);
    return true;
}

static int go_between(void *data)
{
    const struct launch *launch = data;
    pid_t child;
    return !close_on_exec_after(launch->last_kept) ||
           posix_spawn(&child, launch->arguments[0], &launch->files, &launch->attributes,
                       launch->arguments, launch->environment) != 0;
}

/*
 * A child that is made with no exit signal sends none, and wait() passes it over. An exec would
 * undo that, so it only starts the real one, and ends. It borrows this thread's memory as after
 * vfork(): nothing is copied, and no fork handler runs.
 */
static bool run_go_between(struct launch *launch)
{
    char *stack = malloc(STACK_BYTES);
    if (!stack)
        return false;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t child = clone(go_between, stack + STACK_BYTES, CLONE_VM | CLONE_VFORK, launch);
    int ending = 0;
    while (child > 0 && waitpid(child, &ending, (int)__WCLONE) < 0 && errno == EINTR)
        ;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(stack);
    return child > 0 && !ending;
}

static bool arrange_files(posix_spawn_file_actions_t *files, int passed, int as)
{
    bool arranged = !posix_spawn_file_actions_adddup2(files, passed, as);
    for (int fd = 0; arranged && fd < as; fd++)
        arranged = !posix_spawn_file_actions_addopen(files, fd, "/dev/null", O_RDWR, 0);
    return arranged && !posix_spawn_file_actions_addchdir_np(files, "/");
}

static void arrange_signals(posix_spawnattr_t *attributes)
{
    sigset_t signals;
    posix_spawnattr_setflags(attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
}

bool kiln_spawn_orphan(char *const *arguments, char *const *environment, int passed, int as)
{
    struct launch launch = {.arguments = arguments, .environment = environment, .last_kept = as};
    if (posix_spawnattr_init(&launch.attributes) || posix_spawn_file_actions_init(&launch.files))
        return false;
    arrange_signals(&launch.attributes);
    const bool started = arrange_files(&launch.files, passed, as) && run_go_between(&launch);
    posix_spawn_file_actions_destroy(&launch.files);
    posix_spawnattr_destroy(&launch.attributes);
    return started;
}
