#include "runtime/layer/learn/spawn.h"

#include "cache/system.h"
#include "runtime/proc_status.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool adopts_orphans(void)
{
    int adopts = 0;
    return getpid() == 1 || prctl(PR_GET_CHILD_SUBREAPER, &adopts) || adopts;
}

/* Another thread may then be in wait(), and their SIGCHLD could not be told from that of Kiln's. */
static bool has_children(void)
{
    siginfo_t child;
    return !waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) || errno != ECHILD;
}

/* A program that reads the signal from a signalfd, or with sigwait(), blocks it in every thread. */
static bool blocks_child_signal(void)
{
    sigset_t blocked;
    return pthread_sigmask(SIG_BLOCK, NULL, &blocked) || sigismember(&blocked, SIGCHLD);
}

static bool handles_child_signal(void)
{
    struct sigaction action;
    return sigaction(SIGCHLD, NULL, &action) ||
           (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN);
}

/* Only the C library can block its own signals, and does so for a moment, as a thread starts. */
static bool keeps_blocked(uint64_t mask)
{
    const int library_signal = 33;
    return mask >> (SIGCHLD - 1) & 1 && !(mask >> (library_signal - 1) & 1);
}

/* How many threads the kernel could give the signal to, or 0 if that is not known. */
static size_t count_receivers(void)
{
    struct kiln_listing *threads = kiln_system_listing_open("/proc/self/task");
    if (!threads)
        return 0;
    size_t count = 0;
    for (const char *name; (name = kiln_system_listing_next(threads));) {
        char path[64];
        snprintf(path, sizeof path, "/proc/self/task/%.20s/status", name);
        count += *name != '.' && !keeps_blocked(kiln_proc_status_read(path).blocked);
    }
    kiln_system_listing_close(threads);
    return count;
}

/* The signal is thrown away by the kernel, or else can come only to this thread, which takes it. */
bool kiln_can_spawn_unseen(void)
{
    return !adopts_orphans() && !has_children() && !blocks_child_signal() &&
           (!handles_child_signal() || count_receivers() == 1);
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
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
}

static bool run(char *const *arguments, char *const *environment,
                const posix_spawn_file_actions_t *files, const posix_spawnattr_t *attributes)
{
    sigset_t taken, before;
    sigemptyset(&taken);
    if (handles_child_signal())
        sigaddset(&taken, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &taken, &before);
    pid_t child;
    const bool started =
        !posix_spawn(&child, arguments[0], files, attributes, arguments, environment);
    int ending = 0; /* stays so where the program has the kernel reap its children */
    while (started && waitpid(child, &ending, 0) < 0 && errno == EINTR)
        ;
    sigtimedwait(&taken, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started && !ending;
}

bool kiln_spawn_unseen(char *const *arguments, char *const *environment, int passed, int as)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    if (posix_spawnattr_init(&attributes) || posix_spawn_file_actions_init(&files))
        return false;
    arrange_signals(&attributes);
    const bool succeeded =
        arrange_files(&files, passed, as) && run(arguments, environment, &files, &attributes);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return succeeded;
}
