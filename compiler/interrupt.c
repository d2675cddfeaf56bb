#include "compiler/interrupt.h"

#include "cache/arena.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

static unsigned depth;
static sigset_t held;
static int descriptor = -1;

void interrupts_hold(void)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ};
    if (depth++)
        return;
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    sigemptyset(&held);
    for (size_t i = 0; i < KILN_COUNT(fatal); i++) {
        /* A signal that the caller ignores, as nohup does, stays ignored. */
        struct sigaction action;
        if (!sigaction(fatal[i], NULL, &action) && action.sa_handler == SIG_DFL &&
            !sigismember(&blocked, fatal[i]))
            sigaddset(&held, fatal[i]);
    }
    sigprocmask(SIG_BLOCK, &held, NULL);
    descriptor = signalfd(-1, &held, SFD_CLOEXEC);
}

void interrupts_release(void)
{
    if (--depth)
        return;
    close(descriptor);
    descriptor = -1;
    sigprocmask(SIG_UNBLOCK, &held, NULL);
}

bool interrupted(void)
{
    sigset_t pending;
    sigemptyset(&pending);
    sigpending(&pending);
    sigandset(&pending, &pending, &held);
    return depth && !sigisemptyset(&pending);
}

int interrupt_descriptor(void)
{
    return descriptor;
}
