#include "runtime/layer/learn/spawn.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_BYTES = 64 << 10
};

struct command {
    char *const *arguments, *const *environment;
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
};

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

static bool would_notice_a_child(void)
{
    return has_children() || blocks_child_signal() || handles_child_signal();
}

/* ThreadSanitizer, which has a clone() of its own, and valgrind take every clone for a fork. */
static bool can_clone(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    Dl_info cloner, library; /* the C library, by a function that no sanitizer replaces */
    return !(preloaded && strstr(preloaded, "vgpreload_")) &&
           dladdr(dlsym(RTLD_DEFAULT, "clone"), &cloner) &&
           dladdr(dlsym(RTLD_DEFAULT, "gai_strerror"), &library) &&
           cloner.dli_fbase == library.dli_fbase;
}

bool kiln_can_spawn_unseen(void)
{
    return !adopts_orphans() && (!would_notice_a_child() || can_clone());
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

static bool succeeds(pid_t child, int wait_flags)
{
    int ending = 0; /* stays so where the program has the kernel reap its children */
    while (waitpid(child, &ending, wait_flags) < 0 && errno == EINTR)
        ;
    return !ending;
}

static bool run(const struct command *command)
{
    pid_t child;
    return !posix_spawn(&child, command->arguments[0], &command->files, &command->attributes,
                        command->arguments, command->environment) &&
           succeeds(child, 0);
}

static int go_between(void *command)
{
    return !run(command);
}

/*
 * A child that is made with no exit signal sends none, and wait() passes it over. An exec would
 * undo that, so it only runs the command as a child of its own. It borrows this thread's memory as
 * after vfork(), so neither a signal handler nor a cancellation may run in it.
 */
static bool run_through_go_between(struct command *command)
{
    char *stack = malloc(STACK_BYTES);
    if (!stack)
        return false;
    sigset_t all, before;
    int cancelling;
    sigfillset(&all);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t child = clone(go_between, stack + STACK_BYTES, CLONE_VM | CLONE_VFORK, command);
    const bool succeeded = child > 0 && succeeds(child, (int)__WCLONE);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_setcancelstate(cancelling, NULL);
    free(stack);
    return succeeded;
}

bool kiln_spawn_unseen(char *const *arguments, char *const *environment, int passed, int as)
{
    struct command command = {.arguments = arguments, .environment = environment};
    if (posix_spawnattr_init(&command.attributes) || posix_spawn_file_actions_init(&command.files))
        return false;
    arrange_signals(&command.attributes);
    const bool succeeded =
        arrange_files(&command.files, passed, as) &&
        (would_notice_a_child() ? can_clone() && run_through_go_between(&command) : run(&command));
    posix_spawn_file_actions_destroy(&command.files);
    posix_spawnattr_destroy(&command.attributes);
    return succeeded;
}
