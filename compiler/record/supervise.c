#include "compiler/record/supervise.h"

#include "compiler/print.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* As shells have them. */
enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNALLED = 128
};

/* What the command would have inherited without Kiln. */
struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
};

/* Returns the process, or -1 with errno set. */
static pid_t start(const char *const *command, const struct inheritance *inheritance)
{
    int ends[2], cause = 0;
    if (pipe2(ends, O_CLOEXEC))
        return -1;
    const pid_t parent = getpid(), child = fork();
    if (child == 0) {
        /* SIGKILL is the one signal that cannot be passed on by hand. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigaction(SIGCHLD, &inheritance->on_child, NULL);
        sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
        if (getppid() == parent)
            execvp(command[0], (char *const *)command);
        cause = errno;
        _exit(write(ends[1], &cause, sizeof cause) < 0 ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND);
    }
    if (child < 0)
        cause = errno;
    close(ends[1]);
    if (child > 0 && read(ends[0], &cause, sizeof cause) > 0)
        waitpid(child, NULL, 0);
    close(ends[0]);
    errno = cause;
    return cause ? -1 : child;
}

/* The terminal signals the whole process group, but tells only a session's leader of a hang-up. */
static bool reached_command(const siginfo_t *info, pid_t child)
{
    const int number = info->si_signo;
    if (info->si_code != SI_KERNEL)
        return info->si_pid == child;
    return number == SIGINT || number == SIGQUIT || number == SIGWINCH ||
           (number == SIGHUP && getsid(0) != getpid());
}

static struct ending wait_for(pid_t child, const sigset_t *signals)
{
    struct ending ending = {.started = true};
    for (bool over = false; !over;) {
        siginfo_t info;
        if (sigwaitinfo(signals, &info) < 0)
            continue;
        if (info.si_signo != SIGCHLD && !reached_command(&info, child))
            kill(child, info.si_signo);
        int status;
        pid_t ended;
        while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
            if (ended != child)
                continue;
            over = true;
            ending.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
            ending.status = ending.signal ? EXIT_SIGNALLED + ending.signal : WEXITSTATUS(status);
        }
        ending.stragglers = ended == 0;
    }
    return ending;
}

struct ending supervise(const char *const *command)
{
    /* Job control stops the whole group, and the shell waits for Kiln to stop too. */
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGTSTP);
    sigdelset(&signals, SIGTTIN);
    sigdelset(&signals, SIGTTOU);
    struct inheritance inheritance;
    sigprocmask(SIG_BLOCK, &signals, &inheritance.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inheritance.on_child);
    /* Orphans come here, which is how stragglers are noticed. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    const pid_t child = start(command, &inheritance);
    if (child > 0)
        return wait_for(child, &signals);
    const int cause = errno;
    print_problem("cannot run %s: %s", command[0], strerror(cause));
    return (struct ending){.status = cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN};
}

int ending_pass_on(const struct ending *ending)
{
    if (ending->signal) {
        /* Kiln's core would overwrite the command's. */
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        prctl(PR_SET_DUMPABLE, 0);
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, ending->signal);
        signal(ending->signal, SIG_DFL);
        raise(ending->signal);
        sigprocmask(SIG_UNBLOCK, &one, NULL);
    }
    return ending->status;
}
