/* Starting Kiln's background threads. */
#ifndef KILN_RUNTIME_THREAD_H
#define KILN_RUNTIME_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* The thread blocks every signal: the program's are not for it, and SIGXFSZ must not kill. */
static inline bool kiln_thread_start(pthread_t *out, void *(*work)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(out, NULL, work, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

#endif
